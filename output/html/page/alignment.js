// For two runs: which moments the comparison has paired, and how to move so that they stay in line.
/** @import { Run } from "./run.js" */
import { countWhile } from "./track.js";

export class Alignment {
  /**
   * @param {number[][]} pairs stretches: A's first step, B's first step, and their count
   * @param {Run[]} runs
   */
  constructor(pairs, runs) {
    this.runs = runs;
    const all = [...pairs, [...runs.map((run) => run.stepAt(run.end)), 1]];
    /** The stretches in the order of each run. */
    this.sorted = runs.map((_, side) => [...all].sort((one, other) => one[side] - other[side]));
  }

  /**
   * The first pair of moments from one run's moment on, within its thread or else at the end.
   * @param {number} side
   * @param {number} moment
   */
  nextPair(side, moment) {
    const [run, sorted] = [this.runs[side], this.sorted[side]];
    const step = run.stepAt(moment);
    const threadOf = (/** @type {number} */ at) => run.threadNumberAt(run.momentOf(at));
    let index = countWhile(sorted.length, (i) => sorted[i][side] + sorted[i][2] <= step);
    while (
      index + 1 < sorted.length &&
      threadOf(Math.max(step, sorted[index][side])) !== threadOf(step)
    )
      index++;
    const offset = Math.max(0, step - sorted[index][side]);
    return this.runs.map((each, i) => each.momentOf(sorted[index][i] + offset));
  }

  /**
   * The other run's moment that is paired with this one, or NaN.
   * @param {number} side
   * @param {number} moment
   */
  partnerOf(side, moment) {
    const pair = this.nextPair(side, moment);
    return pair[side] === moment ? pair[1 - side] : NaN;
  }

  /** @param {number[]} moments */
  areInLine(moments) {
    return moments.some((moment, side) => this.partnerOf(side, moment) === moments[1 - side]);
  }

  /**
   * The run that stands at a paired moment which the other has yet to reach, or -1.
   * @param {number[]} moments
   * @param {number} direction
   */
  waitingSide(moments, direction) {
    if (this.areInLine(moments)) return -1;
    return moments.findIndex(
      (moment, side) => direction * (this.partnerOf(side, moment) - moments[1 - side]) > 0,
    );
  }

  /**
   * Where two runs go that would by themselves go to `wanted`.
   * @param {number[]} from
   * @param {number[]} wanted
   * @param {number} direction
   */
  keepInLine(from, wanted, direction) {
    const waiting = this.waitingSide(from, direction);
    if (waiting >= 0) {
      const goal = this.partnerOf(waiting, from[waiting]);
      const nearer = direction > 0 ? Math.min : Math.max;
      return from.map((at, side) => (side === waiting ? at : nearer(goal, wanted[side])));
    }
    // The threads of the two may take turns differently.
    const [a, b] = this.runs.map((run, side) => run.threadNumberAt(wanted[side]));
    const partner = this.partnerOf(0, wanted[0]);
    return a !== b && partner >= 0 ? [wanted[0], partner] : wanted;
  }
}
