// The calls over time, callees under their callers and a lane for each thread.
/** @import { Context } from "../pane.js" */
import { grouped, plain, within } from "../dom.js";
import { hueOf } from "./hues.js";
import { lanesOf } from "./timeline_lanes.js";
import { TimelinePainting } from "./timeline_paint.js";

export class TimelineView {
  moment = 0;
  /** @type {number | undefined} The thread whose lane is widened. */
  wide;
  /** @type {Map<string, number[]>} Moments to mark, by the name of their colour. */
  marks = new Map();

  /**
   * @param {HTMLElement} frame
   * @param {Context} context
   */
  constructor(frame, { run, jump, scrub }) {
    const root = within(frame, ".timeline");
    this.root = root;
    this.run = run;
    this.canvas = /** @type {HTMLCanvasElement} */ (within(root, "canvas"));
    this.cursor = within(root, ".cursor");
    this.tip = within(frame, ".tip");
    this.usualHeight = document.body.matches(".comparing") ? 30 : 60;
    this.threads = [...new Set(run.steps.calls.thread)].sort((one, other) => one - other);
    this.lanes = lanesOf(this.threads, this.usualHeight);
    this.fitLanes();
    /** The moments in view. */
    this.range = { first: 0, count: run.end + 1 };
    for (const name of new Set(run.steps.calls.name)) hueOf(run.text(name));
    const signals = run.steps.notes.filter(({ kind }) => kind === "signal" || kind === "crash");
    this.marks.set(
      "bad",
      signals.map((note) => note.at),
    );
    if (signals.length > 0) within(document, "#signal-legend").hidden = false;
    root.ariaValueMin = String(run.stepAt(0));
    root.ariaValueMax = String(run.stepAt(run.end));

    root.onpointerdown = (event) => {
      root.setPointerCapture(event.pointerId);
      jump(this.momentInLane(event));
    };
    root.onpointermove = (event) => {
      if (root.hasPointerCapture(event.pointerId)) scrub(this.momentInLane(event));
      this.showTip(event);
    };
    root.ondblclick = (event) => scrub(run.steps.calls.start[this.callUnder(event)] ?? this.moment);
    root.onwheel = (event) => {
      event.preventDefault();
      const { deltaX, deltaY, shiftKey } = event;
      if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
        this.pan((deltaX || deltaY) / root.clientWidth);
      else this.zoom(Math.exp(deltaY / 300), this.momentUnder(event));
    };
    within(frame, ".zoom-in").onclick = () => this.zoom(0.5, this.moment);
    within(frame, ".zoom-out").onclick = () => this.zoom(2, this.moment);
    within(frame, ".pan-back").onclick = () => this.pan(-0.5);
    within(frame, ".pan-forward").onclick = () => this.pan(0.5);
    new ResizeObserver(() => this.repaint()).observe(root);
  }

  fitLanes() {
    const { top, height } = this.lanes.at(-1) ?? { top: 0, height: this.usualHeight };
    this.root.style.height = `${top + height}px`;
  }

  /** @param {number | undefined} thread */
  widenLane(thread) {
    if (thread === this.wide) return;
    this.wide = thread;
    this.lanes = lanesOf(this.threads, this.usualHeight, thread);
    this.fitLanes();
    this.repaint();
  }

  /** @param {MouseEvent} event */
  momentInLane(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const lane = this.lanes.findLast(({ top }) => top <= y) ?? this.lanes[0];
    const moment = this.momentUnder(event);
    return this.lanes.length > 1 ? this.run.nearestOf(lane.thread, moment) : moment;
  }

  /** @param {MouseEvent} event */
  momentUnder(event) {
    const { left, width } = this.canvas.getBoundingClientRect();
    const moment = this.range.first + ((event.clientX - left) / width) * this.range.count;
    return Math.max(0, Math.min(this.run.end, Math.floor(moment)));
  }

  /** @param {MouseEvent} event */
  callUnder(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    let call = this.run.callAt(this.momentInLane(event));
    while (
      this.run.depths[call] > 0 &&
      Number(this.painting?.rowsOf(call).top(this.run.depths[call])) > y
    )
      call = this.run.steps.calls.parent[call];
    return call;
  }

  /** @param {MouseEvent} event */
  showTip(event) {
    const { name, args } = this.run.describeCall(this.callUnder(event));
    const step = grouped(this.run.stepAt(this.momentInLane(event)));
    this.tip.textContent = `step ${step}  ${name}${plain(args)}`;
    const { left, width } = this.root.getBoundingClientRect();
    this.tip.style.left = `${Math.min(event.clientX - left, width - this.tip.offsetWidth)}px`;
  }

  /**
   * @param {number} factor for the number of moments in view
   * @param {number} fixed the moment that stays in its place
   */
  zoom(factor, fixed) {
    const { first, count: old } = this.range;
    const count = Math.min(this.run.end + 1, Math.max(8, old * factor));
    this.view(fixed - ((fixed - first) * count) / old, count);
  }

  /** @param {number} share of the moments in view */
  pan(share) {
    this.view(this.range.first + share * this.range.count, this.range.count);
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  view(first, count) {
    this.range = { first: Math.max(0, Math.min(first, this.run.end + 1 - count)), count };
    this.repaint();
  }

  /**
   * @param {"found" | "differs"} kind
   * @param {number[]} moments
   */
  mark(kind, moments) {
    this.marks.set(kind, moments);
    this.repaint();
  }

  repaint() {
    const painting = new TimelinePainting(this.canvas, this.run, this.range, this.lanes);
    painting.paintBars();
    if (this.lanes.length > 1) painting.paintTurns();
    painting.paintFoldedCalls();
    for (const [colour, moments] of this.marks) painting.paintMarks(colour, moments);
    this.painting = painting;
    this.placeCursor();
  }

  placeCursor() {
    const { first, count } = this.range;
    this.cursor.hidden = this.moment + 1 <= first || this.moment >= first + count;
    this.cursor.style.left = `${(100 * (this.moment - first)) / count}%`;
    this.cursor.style.width = `${100 / count}%`;
  }

  /** @param {number} moment */
  draw(moment) {
    this.moment = moment;
    this.root.ariaValueNow = String(this.run.stepAt(moment));
    this.placeCursor();
    if (this.cursor.hidden) this.view(moment - this.range.count / 2, this.range.count);
  }
}
