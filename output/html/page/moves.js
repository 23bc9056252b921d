// Where each way of stepping leads. A direction is 1 or -1.
/** @import { Run } from "./run.js" */

/**
 * @typedef {object} Position
 * @property {Run} run
 * @property {number} moment
 * @property {boolean} isFollowing whether every move stays within the thread
 */

/**
 * The nearest step of the same thread that `accepts` takes, or else the thread's last or first.
 * @param {Position} from
 * @param {number} direction
 * @param {(moment: number) => boolean} accepts
 */
function seekInThread({ run, moment }, direction, accepts) {
  const thread = run.threadNumberAt(moment);
  let furthest = moment;
  for (let at = moment + direction; at >= 0 && at <= run.end; at += direction) {
    if (run.threadNumberAt(at) !== thread) continue;
    if (at < run.end && accepts(at)) return at;
    furthest = at;
  }
  return furthest;
}

/**
 * @param {Position} from
 * @param {number} direction
 * @param {number} levels how many calls further out it must be
 */
function seekDepth(from, direction, levels) {
  const { depths, steps } = from.run;
  const depth = depths[from.run.callAt(from.moment)] - levels;
  return seekInThread(from, direction, (at) => depths[steps.call[at]] <= depth);
}

/** @typedef {(from: Position, direction: number) => number} Move */

/** @satisfies {Record<string, Move>} */
export const moves = {
  step(from, direction) {
    if (from.isFollowing) return seekInThread(from, direction, () => true);
    return Math.max(0, Math.min(from.run.end, from.moment + direction));
  },
  limit(from, direction) {
    if (from.isFollowing) return seekInThread(from, direction, () => false);
    return direction > 0 ? from.run.end : 0;
  },
  over: (from, direction) => seekDepth(from, direction, 0),
  out: (from, direction) => seekDepth(from, direction, 1),
  // Either way it stops at the first instruction of a stretch of one line.
  line: (from, direction) => seekInThread(from, direction, (at) => from.run.entersLine(at)),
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

/**
 * The next step that `accepts` takes. It is another thread's only if this one has none.
 * @param {Run} run
 * @param {number} from
 * @param {(moment: number) => boolean} accepts
 */
export function seekNext(run, from, accepts) {
  const thread = run.threadNumberAt(from);
  const own = seekAround(run, from, 1, (at) => accepts(at) && run.threadNumberAt(at) === thread);
  return own >= 0 ? own : seekAround(run, from, 1, accepts);
}
