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
 * @property {boolean} isArray
 * @property {Cell[]} cells those to draw
 * @property {number} optionalCells how many are drawn only on request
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
   * Unless it is opened, a block shows its first cells, a few more pointers and what just changed.
   * @param {number} number
   * @param {number} moment
   * @param {boolean} isOpened
   * @returns {Block}
   */
  blockAt(number, moment, isOpened) {
    const data = this.dataOf(number);
    const form = data.forms.findLast(({ from }) => from <= moment);
    const isFreed = this.isFreed(number, moment);
    const all = isFreed || !form ? [] : this.cellsOf(form, moment);
    const isArray = all.length > 1 && all.every(({ name }) => /^\[\d+\]$/.test(name));
    const usualCount = isArray ? 16 : 8;
    const pointers = all.filter(({ arrows }) => arrows).slice(0, 4);
    const previous = this.run.previous(moment);
    const usual = all.filter(
      (cell, i) => i < usualCount || pointers.includes(cell) || cell.writer === previous,
    );
    return {
      number,
      data,
      name: (form ?? data).name,
      isFreed,
      isArray,
      cells: isOpened ? all : usual,
      optionalCells: all.length - usual.length,
      bytesLeftOut: isFreed ? 0 : (form?.bytesLeftOut ?? 0),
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
   * The blocks nearest to the variables, those of outer calls first, and whether there are more.
   * @param {number} moment
   * @param {number} mostRows
   * @param {(block: number) => boolean} isOpened
   */
  pictureAt(moment, mostRows, isOpened) {
    /** @type {Map<number, Block>} */
    const blocks = new Map();
    let [rows, isCut] = [0, false];
    const reach = (/** @type {number} */ number) => {
      if (blocks.has(number)) return;
      if ((isCut ||= rows >= mostRows)) return;
      const block = this.blockAt(number, moment, isOpened(number));
      blocks.set(number, block);
      rows += 2 + block.cells.length - (isOpened(number) ? block.optionalCells : 0);
    };
    const roots = this.rootsAt(moment);
    for (const { arrow } of [...roots].reverse()) reach(arrow.block);
    for (const { cells } of blocks.values())
      for (const { arrows = [] } of cells) for (const { block } of arrows) reach(block);

    for (const { name, arrow } of roots) if (name) blocks.get(arrow.block)?.reachedBy.add(name);
    const order = [...roots.map(({ arrow }) => arrow.block), ...blocks.keys()];
    const entries = [...blocks].sort(([one], [other]) => order.indexOf(one) - order.indexOf(other));
    return { blocks: new Map(entries), isCut };
  }
}
