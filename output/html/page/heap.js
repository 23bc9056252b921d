// The heap blocks of one run, and which of them the variables reach at a moment.
/** @import { BlockData, CellPlace, FormData, Held, Root, Slot } from "./data.js" */
/** @import { Run } from "./run.js" */
import { Track, countWhile } from "./track.js";

/**
 * @typedef {CellPlace & Held} Cell
 *
 * @typedef {object} Block
 * @property {number} number
 * @property {BlockData} data
 * @property {string} name
 * @property {boolean} isFreed
 * @property {Cell[]} cells
 * @property {number} bytesLeftOut
 * @property {Set<string>} reachedBy the variables that point to it
 */

export class Heap {
  /** @type {Map<number, any>} */
  parsed = new Map();
  /** @type {WeakMap<number[], Track>} */
  tracks = new WeakMap();

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.refs = run.steps.heap;
  }

  /** @param {number} ref */
  parse(ref) {
    if (!this.parsed.has(ref)) this.parsed.set(ref, this.run.value(ref));
    return this.parsed.get(ref);
  }

  /**
   * @param {number} number
   * @returns {BlockData}
   */
  dataOf(number) {
    return this.parse(this.refs.blocks[number]);
  }

  /**
   * @param {number} number
   * @param {number} moment
   */
  isFreed(number, moment) {
    return (this.dataOf(number).freed?.since ?? Infinity) <= moment;
  }

  /**
   * @param {FormData} form
   * @param {number} moment
   * @returns {Cell[]}
   */
  cellsOf(form, moment) {
    return form.cells.map(({ track: changes, ...place }) => {
      const track = this.tracks.get(changes) ?? new Track(changes);
      this.tracks.set(changes, track);
      const held = this.run.value(track.at(moment).value);
      return { ...place, ...(held ?? { value: "?", leftover: true }) };
    });
  }

  /**
   * @param {number} number
   * @param {number} moment
   * @returns {Block}
   */
  blockAt(number, moment) {
    const data = this.dataOf(number);
    const form = data.forms.findLast(({ from }) => from <= moment);
    const isFreed = this.isFreed(number, moment);
    const cells = isFreed || !form ? [] : this.cellsOf(form, moment);
    const bytesLeftOut = isFreed ? 0 : (form?.bytesLeftOut ?? 0);
    return {
      number,
      data,
      name: (form ?? data).name,
      isFreed,
      cells,
      bytesLeftOut,
      reachedBy: new Set(),
    };
  }

  /**
   * Globals first, then the calls from the outermost.
   * @param {number} moment
   * @returns {Root[]}
   */
  rootsAt(moment) {
    const { run } = this;
    const thread = run.threadAt(moment);
    /** @type {(Cell | Slot)[]} */
    const variables = [
      ...this.refs.globals
        .map((ref) => this.parse(ref))
        .flatMap((form) => (form.process === thread.process ? this.cellsOf(form, moment) : [])),
      ...run.stackAt(moment).frames.flatMap(({ slots }) => slots.map((ref) => run.value(ref))),
    ];
    return [
      ...variables.flatMap(({ name = "", arrows = [] }) =>
        arrows.map((arrow) => ({ name, arrow })),
      ),
      ...(run.value(thread.roots.at(moment).value) ?? []),
      ...this.newBlocksAt(moment).map((block) => ({ name: "", arrow: { block } })),
    ];
  }

  /**
   * Those that have been allocated, and that a variable is about to get.
   * @param {number} moment
   */
  newBlocksAt(moment) {
    const lookAhead = 4;
    const { length } = this.refs.blocks;
    const next = countWhile(length, (number) => this.dataOf(number).forms[0].from <= moment);
    return Array.from({ length: Math.min(lookAhead, length - next) }, (_, i) => next + i).filter(
      (number) =>
        this.dataOf(number).allocated.since <= moment &&
        this.dataOf(number).forms[0].process === this.run.threadAt(moment).process &&
        !this.isFreed(number, moment),
    );
  }

  /**
   * The blocks nearest to the variables, and whether those reach more.
   * @param {number} moment
   * @param {number} most
   */
  pictureAt(moment, most) {
    /** @type {Map<number, Block>} */
    const blocks = new Map();
    let isCut = false;
    const reach = (/** @type {number} */ number) => {
      if (!blocks.has(number) && blocks.size < most)
        blocks.set(number, this.blockAt(number, moment));
      isCut ||= !blocks.has(number);
      return blocks.get(number);
    };
    for (const { name, arrow } of this.rootsAt(moment)) {
      const block = reach(arrow.block);
      if (name) block?.reachedBy.add(name);
    }
    for (const { cells } of blocks.values())
      for (const { arrows = [] } of cells) for (const { block } of arrows) reach(block);
    return { blocks, isCut };
  }
}
