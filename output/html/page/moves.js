// Where each way of stepping leads. A direction is 1 or -1.
/** @import { Run } from "./run.js" */

/**
 * The nearest step of the same thread that `accepts` takes, else the end or the start.
 * @param {Run} run
 * @param {number} from
 * @param {number} direction
 * @param {(moment: number) => boolean} accepts
 */
function seekInThread(run, from, direction, accepts) {
  const { call, calls } = run.steps;
  const thread = run.running.at(from).value;
  for (let at = from + direction; at >= 0 && at < run.end; at += direction)
    if (calls.thread[call[at]] === thread && accepts(at)) return at;
  return direction > 0 ? run.end : 0;
}

/** @typedef {(run: Run, from: number, direction: number) => number} Move */

/** @satisfies {Record<string, Move>} */
export const moves = {
  step: (run, from, direction) => Math.max(0, Math.min(run.end, from + direction)),
  limit: (run, _, direction) => (direction > 0 ? run.end : 0),
  over(run, from, direction) {
    const depth = run.depths[run.callAt(from)];
    return seekInThread(run, from, direction, (at) => run.depths[run.steps.call[at]] <= depth);
  },
  out(run, from, direction) {
    const depth = run.depths[run.callAt(from)];
    return seekInThread(run, from, direction, (at) => run.depths[run.steps.call[at]] < depth);
  },
  // Either way it stops at the first instruction of a stretch of one line.
  line(run, from, direction) {
    return seekInThread(run, from, direction, (at) => {
      const src = run.siteAt(at)?.src;
      return src !== undefined && src !== run.siteAt(run.previous(at))?.src;
    });
  },
};

/**
 * The nearest step that `accepts` takes, going round the end; -1 if there is none.
 * @param {Run} run
 * @param {number} from
 * @param {number} direction
 * @param {(moment: number) => boolean} accepts
 */
export function seekAround(run, from, direction, accepts) {
  const count = run.end + 1;
  for (let distance = 1; distance <= count; distance++) {
    const at = (from + direction * distance + count) % count;
    if (accepts(at)) return at;
  }
  return -1;
}
