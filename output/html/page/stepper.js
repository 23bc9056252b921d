// Moves the panes, and keeps their steps in the address: #step=12, or #a=12&b=15 for two runs.
/** @import { Move } from "./moves.js" */
/** @import { Run } from "./run.js" */
import { Pane } from "./pane.js";

export class Stepper {
  /** @type {(() => void)[]} */
  listeners = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  pendingAddress;

  /** @param {Run[]} runs */
  constructor(runs) {
    this.names = runs.length === 1 ? ["step"] : ["a", "b"];
    this.panes = runs.map((run) => new Pane(run, this.goIn.bind(this)));
    /** The pane that searches and step numbers apply to. */
    this.active = this.panes[0];
    addEventListener("hashchange", () => this.readAddress());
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
   * @param {Pane} pane
   * @param {number} moment
   * @param {boolean} isJump
   */
  goIn(pane, moment, isJump) {
    this.active = pane;
    const moments = this.panes.map((each) => (each === pane ? moment : each.moment));
    this.go(moments, isJump);
  }

  /**
   * @param {Move} move
   * @param {number} direction
   */
  move(move, direction) {
    const moments = this.panes.map(({ run, moment }) => move(run, moment, direction));
    this.go(moments, false);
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
