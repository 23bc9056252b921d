// Moves the panes, and keeps their steps in the address: #step=12, or #a=12&b=15 for two runs.
/** @import { Alignment } from "./alignment.js" */
/** @import { Move } from "./moves.js" */
/** @import { Run } from "./run.js" */
import { moves } from "./moves.js";
import { Pane } from "./pane.js";

export class Stepper {
  /** @type {(() => void)[]} */
  listeners = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  pendingAddress;

  /** Whether only the active pane of two moves. */
  isAlone = false;

  /**
   * @param {Run[]} runs
   * @param {Alignment} [alignment]
   */
  constructor(runs, alignment) {
    this.alignment = alignment;
    this.names = runs.length === 1 ? ["step"] : ["a", "b"];
    this.panes = runs.map(
      (run) => new Pane(run, this.goIn.bind(this), () => this.show(this.moments())),
    );
    /** The pane that searches and step numbers apply to. */
    this.active = this.panes[0];
    addEventListener("hashchange", () => this.readAddress());
  }

  moments() {
    return this.panes.map((pane) => pane.moment);
  }

  /** @param {number[]} moments */
  show(moments) {
    this.panes.forEach((pane, i) => pane.show(moments[i]));
    for (const listener of this.listeners) listener();
  }

  /**
   * @param {number[]} moments
   * @param {boolean} isJump
   */
  go(moments, isJump) {
    clearTimeout(this.pendingAddress);
    const replaceAddress = () => history.replaceState(null, "", this.address());
    if (isJump) replaceAddress();
    this.show(moments);
    if (isJump) history.pushState(null, "", this.address());
    // Browsers limit how often the address may change, and a held key goes faster.
    else this.pendingAddress = setTimeout(replaceAddress, 100);
  }

  /**
   * The other of two runs comes along, to the paired moment or to where the two meet again.
   * @param {Pane} pane
   * @param {number} moment
   * @param {boolean} isJump
   */
  goIn(pane, moment, isJump) {
    this.active = pane;
    const side = this.panes.indexOf(pane);
    const moments = (!this.isAlone && this.alignment?.nextPair(side, moment)) || this.moments();
    moments[side] = moment;
    this.go(moments, isJump);
  }

  /**
   * @param {Move} move
   * @param {number} direction
   */
  move(move, direction) {
    const wanted = this.panes.map((pane) =>
      this.isAlone && pane !== this.active ? pane.moment : move(pane, direction),
    );
    const waits = this.alignment && !this.isAlone && move !== moves.limit;
    this.go(
      (waits && this.alignment?.keepInLine(this.moments(), wanted, direction)) || wanted,
      false,
    );
  }

  address() {
    const fields = this.panes.map(({ run, moment }, i) => `${this.names[i]}=${run.stepAt(moment)}`);
    return `#${fields.join("&")}`;
  }

  readAddress() {
    clearTimeout(this.pendingAddress);
    const fields = new URLSearchParams(location.hash.slice(1));
    const steps = this.names.map((name) => parseStep(fields.get(name) ?? "") ?? 0);
    this.show(this.panes.map(({ run }, i) => run.momentOf(steps[i])));
  }
}

/**
 * "1,204" or "end"; undefined for anything else.
 * @param {string} text
 */
export function parseStep(text) {
  const word = text.trim().replaceAll(",", "");
  if (word === "end") return Infinity;
  return /^\d+$/.test(word) ? Number(word) : undefined;
}
