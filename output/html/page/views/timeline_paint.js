// Paints the timeline a column of pixels at a time, so the cost doesn't grow with the trace.
/** @import { Run } from "../run.js" */
/** @import { Lane } from "./timeline_lanes.js" */
import { hueOf } from "./hues.js";
import { Rows, nameHeight } from "./timeline_lanes.js";

/** @typedef {{first: number, count: number}} MomentRange */

/**
 * The bars of the calls that the running thread is inside at each column.
 * @param {Run} run
 * @param {MomentRange} range
 * @param {number} width
 */
function barsOf(run, { first, count }, width) {
  /** @type {{call: number, left: number, right: number, hasSteps: boolean}[]} */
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
      const bar = { call: each, left: x, right: width, hasSteps: false };
      open.push(bar);
      bars.push(bar);
    }
    if (open.length > 0) open[open.length - 1].hasSteps = true;
  }
  return bars;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {{left: number, top: number, width: number, height: number}} room
 */
function paintName(pen, name, { left, top, width, height }) {
  const fits = Math.floor((width - 8) / 6.7);
  if (height < nameHeight - 1 || fits < 3) return;
  // The end of a qualified name says the most.
  const short = name.length > fits ? name.replace(/.*::/, "") : name;
  const text = short.length > fits ? `${short.slice(0, fits - 1)}…` : short;
  pen.fillText(text, left + 5, top + height / 2);
}

export class TimelinePainting {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Run} run
   * @param {MomentRange} range
   * @param {Lane[]} lanes
   */
  constructor(canvas, run, range, lanes) {
    this.lanes = new Map(lanes.map((lane) => [lane.thread, lane]));
    this.run = run;
    this.range = range;
    this.style = getComputedStyle(canvas);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
    this.bars = barsOf(run, range, this.width);
    const { start, end } = run.steps.calls;
    /** The calls in view that have no steps, and so no width. */
    this.folded = [...start.keys()].filter(
      (call) =>
        start[call] === end[call] &&
        start[call] >= range.first &&
        start[call] <= range.first + range.count,
    );
    this.rows = this.rowsOfLanes(lanes);
  }

  /** @param {Lane[]} lanes */
  rowsOfLanes(lanes) {
    const { depths, steps } = this.run;
    const spans = new Map(lanes.map(({ thread }) => [thread, { least: Infinity, most: 0 }]));
    const note = (/** @type {number} */ call, /** @type {boolean} */ hasSteps) => {
      const span = spans.get(steps.calls.thread[call]);
      if (span) span.most = Math.max(span.most, depths[call]);
      if (span && hasSteps) span.least = Math.min(span.least, depths[call]);
    };
    for (const { call, hasSteps } of this.bars) note(call, hasSteps);
    for (const call of this.folded) note(call, false);
    return new Map(
      lanes.map(({ thread, top, height }) => {
        const { least = 0, most = 0 } = spans.get(thread) ?? {};
        const gap = lanes.length > 1 ? 3 : 5;
        return [thread, new Rows({ top, height: height - gap }, least, most)];
      }),
    );
  }

  /** @param {number} call */
  rowsOf(call) {
    return /** @type {Rows} */ (this.rows.get(this.run.steps.calls.thread[call]));
  }

  /** A line under each lane where its thread runs, however short its turn is. */
  paintTurns() {
    const turns = [...this.run.running];
    const tone = this.setting("edge-tone");
    turns.forEach(({ since, value: thread }, i) => {
      const lane = this.lanes.get(thread);
      const [left, right] = [this.xOf(since), this.xOf(turns[i + 1]?.since ?? this.run.end + 1)];
      if (!lane || right < 0 || left > this.width) return;
      this.pen.fillStyle = `oklch(${tone} ${hueOf(`thread ${thread}`)})`;
      this.pen.fillRect(left, lane.top + lane.height - 3, Math.max(2, right - left), 2);
    });
  }

  /** @param {string} name of a CSS variable */
  setting(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** @param {number} moment */
  xOf(moment) {
    return ((moment - this.range.first) / this.range.count) * this.width;
  }

  paintBars() {
    const { pen, run } = this;
    const [tone, ink] = [this.setting("bar-tone"), this.setting("ink")];
    for (const { call, left, right } of this.bars) {
      const [depth, rows] = [run.depths[call], this.rowsOf(call)];
      // Of rows that share a line of pixels, one is painted.
      const top = Math.floor(rows.top(depth));
      const height = Math.floor(rows.top(depth + 1)) - top;
      if (height === 0) continue;
      const name = run.text(run.steps.calls.name[call]);
      const width = right - left;
      const gap = rows.height(depth) >= 4 ? 1 : 0;
      pen.fillStyle = `oklch(${tone} ${hueOf(name)})`;
      pen.beginPath();
      pen.roundRect(left, top, width - (width > 3 ? 1 : 0), height - gap, 3 * gap);
      pen.fill();
      pen.fillStyle = ink;
      paintName(pen, name, { left, top, width, height });
    }
  }

  paintFoldedCalls() {
    const { pen, run } = this;
    const { calls } = run.steps;
    pen.fillStyle = this.setting("faint");
    let taken = -Infinity;
    for (const call of this.folded) {
      const left = this.xOf(calls.start[call]);
      if (left < taken + 4) continue;
      taken = left;
      const rows = this.rowsOf(call);
      const [top, height] = [rows.top(run.depths[call]), rows.height(run.depths[call])];
      const width = this.xOf(calls.start[call + 1] ?? run.end + 1) - left;
      pen.fillRect(left - 1, top, 2, Math.max(1, height - 1));
      paintName(pen, run.text(calls.name[call]), { left, top, width, height });
    }
  }

  /**
   * @param {string} colour
   * @param {number[]} moments
   */
  paintMarks(colour, moments) {
    this.pen.fillStyle = this.setting(colour);
    for (const x of new Set(moments.map((moment) => Math.round(this.xOf(moment)))))
      this.pen.fillRect(x, this.height - 4, Math.max(3, this.width / this.range.count - 1), 4);
  }
}
