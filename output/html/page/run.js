// One trace, and what it holds at any moment.
/** @import { Frame, Note, RunData, Site, Steps } from "./data.js" */
import { grouped } from "./dom.js";
import { Heap } from "./heap.js";
import { Track, countWhile } from "./track.js";

export class Run {
  /**
   * @param {RunData} data
   * @param {string[]} pool
   */
  constructor(data, pool) {
    this.data = data;
    this.pool = pool;
    /** @type {Steps} */
    this.steps = this.value(data.steps);
    this.end = this.steps.call.length;
    this.skipped = new Track(this.steps.skipped);
    this.running = new Track(this.steps.thread);
    this.threads = new Map(
      this.steps.threads.map((thread) => [
        thread.number,
        {
          process: thread.process,
          wordSize: new Track(thread.wordSize),
          flagsIndex: thread.flagsIndex,
          roots: new Track(thread.roots),
          flags: new Track(thread.flags),
          registers: thread.registers.map((each) => ({ ...each, track: new Track(each.track) })),
          frameCount: new Track(thread.frameCount),
          frames: thread.frames.map((track) => new Track(track)),
        },
      ]),
    );
    this.heap = new Heap(this);
    const parents = this.steps.calls.parent;
    this.depths = new Int32Array(parents.length);
    parents.forEach(
      (parent, call) => (this.depths[call] = parent < 0 ? 0 : this.depths[parent] + 1),
    );
  }

  /**
   * @param {number} ref
   * @returns {any}
   */
  value(ref) {
    return JSON.parse(this.pool[ref]);
  }

  /**
   * @param {number | undefined} ref
   * @returns {string}
   */
  text(ref) {
    return ref ? this.value(ref) : "";
  }

  /** @param {number} moment */
  stepAt(moment) {
    return moment + this.skipped.at(moment).value;
  }

  /** @param {number} writer a moment, or -1 */
  writerText(writer) {
    return writer < 0
      ? "No step is known to have written it"
      : `Written by step ${grouped(this.stepAt(writer))}`;
  }

  /**
   * The moment of a step, or of the next one that the trace has.
   * @param {number} step
   */
  momentOf(step) {
    return countWhile(this.end, (moment) => this.stepAt(moment) < step);
  }

  /**
   * @param {number} moment
   * @returns {Site | undefined}
   */
  siteAt(moment) {
    return this.data.sites[this.steps.site[moment]];
  }

  /**
   * The instruction that is next, or at the end the one that ran last.
   * @param {number} moment
   */
  siteNear(moment) {
    return this.siteAt(moment) ?? this.siteAt(this.previous(moment));
  }

  /**
   * The innermost call of the instruction that siteNear() gives, or -1.
   * @param {number} moment
   */
  callAt(moment) {
    return this.steps.call[moment < this.end ? moment : this.previous(moment)] ?? -1;
  }

  /** @param {number} call */
  describeCall(call) {
    const { calls } = this.steps;
    const start = calls.start[call];
    const isSeen = this.steps.call[start] === call;
    return {
      name: this.text(calls.name[call]),
      args: isSeen ? this.text(this.steps.arguments[start]) : "",
    };
  }

  /**
   * Whether the step is the first of a stretch of one source line.
   * @param {number} moment
   */
  entersLine(moment) {
    const src = this.siteAt(moment)?.src;
    return src !== undefined && src !== this.siteAt(this.previous(moment))?.src;
  }

  /** @param {number} moment */
  blameAt(moment) {
    return moment === this.end ? this.steps.blame : undefined;
  }

  /** @param {number} moment */
  threadNumberAt(moment) {
    return this.steps.calls.thread[this.steps.call[moment]] ?? this.running.at(moment).value;
  }

  /** @param {number} moment */
  threadAt(moment) {
    const thread = this.threads.get(this.running.at(moment).value);
    if (!thread) throw new Error("a moment has no thread");
    return thread;
  }

  /**
   * The running thread's registers, by the names that its program has for them.
   * @param {number} moment
   */
  registersAt(moment) {
    const { registers, wordSize } = this.threadAt(moment);
    const word = wordSize.at(moment).value;
    return registers.map(({ name, index, parts: all, track }) => {
      const parts = all?.filter(({ size }) => size <= word);
      return { name: parts?.[0].name ?? name, index, parts, track };
    });
  }

  /**
   * The last step before `moment` of the thread that runs at `now`, or -1.
   * @param {number} moment
   * @param {number} [now]
   */
  previous(moment, now = moment) {
    const thread = this.running.at(now).value;
    let step = moment - 1;
    while (step >= 0 && this.running.at(step).value !== thread)
      step = this.running.at(step).since - 1;
    return step;
  }

  /**
   * The first moment from `moment` on at which a thread runs, or -1.
   * @param {number} thread
   * @param {number} moment
   */
  nextOf(thread, moment) {
    for (let at = moment; at <= this.end; at++) if (this.threadNumberAt(at) === thread) return at;
    return -1;
  }

  /**
   * The same, or else the thread's last moment.
   * @param {number} thread
   * @param {number} moment
   */
  nearestOf(thread, moment) {
    let at = this.nextOf(thread, moment);
    for (let back = moment; at < 0 && back >= 0; back--)
      if (this.threadNumberAt(back) === thread) at = back;
    return at;
  }

  /**
   * @param {number} moment
   * @returns {{hidden: number, frames: (Frame & {depth: number})[]}}
   */
  stackAt(moment) {
    const thread = this.threadAt(moment);
    const count = thread.frameCount.at(moment).value;
    const hidden = Math.max(0, count - this.data.drawnFrames);
    const frames = thread.frames.slice(hidden, count).flatMap((track, i) => {
      const frame = this.value(track.at(moment).value);
      return frame ? [{ ...frame, depth: hidden + i }] : [];
    });
    return { hidden, frames };
  }

  /**
   * What happened since the step before, and the running thread's calls since its own last step.
   * @param {number} moment
   * @returns {Note[]}
   */
  notesAt(moment) {
    const notes = this.steps.notes;
    const upTo = (/** @type {number} */ at) => countWhile(notes.length, (i) => notes[i].at < at);
    const running = this.running.at(moment).value;
    return notes
      .slice(upTo(this.previous(moment) + 1), upTo(moment + 1))
      .filter(({ at, kind, thread }) => at === moment || (kind === "call" && thread === running));
  }
}
