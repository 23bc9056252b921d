// Paints the timeline a column of pixels at a time, so the cost doesn't grow with the trace.
/** @import { Run } from "../run.js" */
import { hueOf } from "./hues.js";

/** @typedef {{first: number, count: number}} MomentRange */

/**
 * The bars of the calls that the running thread is inside at each column.
 * @param {Run} run
 * @param {MomentRange} range
 * @param {number} width
 */
function barsOf(run, { first, count }, width) {
  /** @type {{call: number, left: number, right: number}[]} */
  const bars = [];
  /** @type {typeof bars} Outermost first. */
  const open = [];
  for (let x = 0; x <= width; x++) {
    const entered = [];
    let call =
      x < width ? (run.steps.call[Math.floor(first + ((x + 0.5) / width) * count)] ?? -1) : -1;
    for (; call >= 0 && open[run.depths[call]]?.call !== call; call = run.steps.calls.parent[call])
      entered.push(call);
    for (const bar of open.splice(call < 0 ? 0 : run.depths[call] + 1)) bar.right = x;
    for (const each of entered.reverse()) {
      const bar = { call: each, left: x, right: width };
      open.push(bar);
      bars.push(bar);
    }
  }
  return bars;
}

/**
 * Gives the height of a row.
 * @param {HTMLCanvasElement} canvas
 * @param {Run} run
 * @param {MomentRange} range
 * @param {Map<string, number[]>} marks
 */
export function paintCalls(canvas, run, range, marks) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return 1;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const setting = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  const [tone, ink] = [setting("bar-tone"), setting("ink")];
  const xOf = (/** @type {number} */ moment) => ((moment - range.first) / range.count) * width;
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";

  const { calls } = run.steps;
  const rows = 1 + run.depths.reduce((most, depth) => Math.max(most, depth), 0);
  const row = Math.min(20, (height - 5) / rows);
  const stride = Math.ceil(1 / row);
  const gap = row >= 4 ? 1 : 0;
  /** @type {(name: string, left: number, top: number, room: number) => void} */
  const label = (name, left, top, room) => {
    const fits = Math.floor((room - 8) / 6.7);
    pen.fillText(
      name.length > fits ? `${name.slice(0, fits - 1)}…` : name,
      left + 5,
      top + row / 2,
    );
  };
  for (const { call, left, right } of barsOf(run, range, width)) {
    if (run.depths[call] % stride !== 0) continue;
    const name = run.text(calls.name[call]);
    const [top, length] = [run.depths[call] * row, right - left];
    pen.fillStyle = `oklch(${tone} ${hueOf(name)})`;
    pen.beginPath();
    pen.roundRect(left, top, length - (length > 3 ? 1 : 0), row * stride - gap, 3 * gap);
    pen.fill();
    pen.fillStyle = ink;
    if (row >= 11 && length >= 30) label(name, left, top, length);
  }

  // A folded call has no steps, and so no width.
  pen.fillStyle = setting("faint");
  let taken = -Infinity;
  calls.start.forEach((start, call) => {
    const [x, top] = [xOf(start), run.depths[call] * row];
    if (calls.end[call] !== start || x < taken + 4 || x > width) return;
    taken = x;
    pen.fillRect(x - 1, top, 2, row - gap);
    if (row < 11) return;
    const room = xOf(calls.start[call + 1] ?? run.end + 1) - x;
    if (room >= 30) label(run.text(calls.name[call]), x, top, room);
  });
  for (const [kind, moments] of marks) {
    pen.fillStyle = setting(kind);
    for (const x of new Set(moments.map((moment) => Math.round(xOf(moment)))))
      pen.fillRect(x, height - 4, Math.max(3, width / range.count - 1), 4);
  }
  return row;
}
