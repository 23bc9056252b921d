// Where each way of stepping leads. A direction is 1 or -1.
/** @import { Run } from "./run.js" */
import { plain } from "./dom.js";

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

/**
 * Tells which moments mention some text. A function is found where it starts, and a source line
 * where it is entered.
 * @param {Run} run
 * @param {string} query
 * @returns {(moment: number) => boolean}
 */
export function matcherOf(run, query) {
  const squeeze = (/** @type {string} */ text) => text.toLowerCase().replace(/\s+/g, " ");
  const wanted = squeeze(query.trim());
  const has = (text = "") => squeeze(plain(text)).includes(wanted);
  const { site, remark, notes, output, call, calls } = run.steps;

  const lines = new Set(run.data.source.filter((line) => has(line.text)).map((line) => line.src));
  const inCode = run.data.sites.map((each) => has(each.assembly) || each.rip === wanted);
  const inLine = run.data.sites.map(
    ({ src = "" }) => lines.has(src) || squeeze(src).endsWith(wanted),
  );
  const inName = run.data.sites.map((each) => has(each.routine));
  const events = new Set([...notes, ...output].filter((it) => has(it.text)).map((it) => it.at));
  const inRemark = new Int8Array(run.pool.length);
  const hasRemark = (ref = 0) => (inRemark[ref] ||= has(run.text(ref)) ? 1 : -1) > 0;

  return (at) =>
    inCode[site[at]] ||
    (inLine[site[at]] && run.siteAt(at)?.src !== run.siteAt(at - 1)?.src) ||
    (inName[site[at]] && calls.start[call[at]] === at) ||
    events.has(at) ||
    hasRemark(remark[at]);
}
