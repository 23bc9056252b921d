// The heap blocks that the variables reach, with their fields, and arrows from their pointers.
/** @import { HeapCall, Held } from "../data.js" */
/** @import { Block, Cell } from "../heap.js" */
/** @import { Context } from "../pane.js" */
/** @import { Pointing } from "./heap_arrows.js" */
/** @import { StackView } from "./stack.js" */
import { classes, element, grouped, reveal, row, span, within } from "../dom.js";
import { drawArrows } from "./heap_arrows.js";
import { layOutHeap } from "./heap_layout.js";
import { covers, disclosure, heldRow, memberRows } from "./held.js";
import { hueOf } from "./hues.js";

export class HeapView {
  moment = NaN;
  mostRows = 128;
  /** @type {Map<number, {block: Block, box: HTMLElement, rows: Map<Cell, HTMLElement>}>} */
  drawn = new Map();
  /** @type {Pointing[]} */
  fromStack = [];

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   * @param {StackView} stack which is drawn first
   */
  constructor(root, context, stack) {
    this.context = context;
    this.stack = stack;
    this.body = within(root, ".body");
    this.blocks = within(root, ".blocks");
    this.inner = /** @type {SVGSVGElement} */ (root.querySelector("svg"));
    this.outer = /** @type {SVGSVGElement} */ (root.parentElement?.querySelector(".bridges"));
    this.body.onscroll = stack.body.onscroll = () => this.drawStackArrows();
  }

  /** @param {number} moment */
  draw(moment) {
    const { run, opened } = this.context;
    const isOpened = (/** @type {number} */ block) => opened.has(`cells ${block}`);
    const { blocks, isCut } = run.heap.pictureAt(moment, this.mostRows, isOpened);
    const showMore = () => {
      this.mostRows *= 2;
      this.context.redraw();
    };
    this.drawn.clear();
    this.blocks.replaceChildren(
      ...layOutHeap(blocks, (block) => this.blockBox(block, moment)),
      blocks.size === 0 ? element("p", "empty", "No variable points to the heap.") : "",
      isCut ? row("disclosure more", "more blocks", showMore, "Show more blocks") : "",
    );
    const inBlocks = [...this.drawn.values()].flatMap(({ rows }) => [...rows]);
    drawArrows(
      this.inner,
      inBlocks.flatMap(([cell, made]) => this.arrowsOf(cell, made)),
    );
    this.fromStack = this.stack.drawn.flatMap(({ slot, box }) => this.arrowsOf(slot, box));
    if (moment !== this.moment) reveal(this.body, this.newsAt(moment));
    this.moment = moment;
    this.drawStackArrows();
  }

  /**
   * What to scroll to. After a jump that is at least where the innermost call points.
   * @param {number} moment
   */
  newsAt(moment) {
    const isJump = Math.abs(moment - this.moment) !== 1;
    const marked = this.fromStack.find(({ pointer }) => pointer.matches(".changed, .blamed"));
    return (
      this.blocks.querySelector(".blamed") ??
      this.blocks.querySelector(".changed, .new") ??
      (marked ?? (isJump ? this.fromStack[0] : undefined))?.target ??
      null
    );
  }

  /** Only those whose both ends are in view. The names on the blocks tell the rest. */
  drawStackArrows() {
    const isIn = (/** @type {Element} */ part, /** @type {Element} */ box) => {
      const [inner, outer] = [part.getBoundingClientRect(), box.getBoundingClientRect()];
      return (
        inner.top >= outer.top - 8 &&
        inner.top + 12 < outer.bottom &&
        inner.left >= outer.left &&
        inner.left < outer.right
      );
    };
    const isBeside =
      this.body.getBoundingClientRect().left > this.stack.body.getBoundingClientRect().right;
    drawArrows(
      this.outer,
      this.fromStack.filter(
        ({ pointer, target }) =>
          isBeside && isIn(pointer, this.stack.body) && isIn(target, this.body),
      ),
    );
  }

  /**
   * @param {Held & {address: string}} held
   * @param {HTMLElement} pointer
   * @returns {Pointing[]}
   */
  arrowsOf({ address, arrows = [] }, pointer) {
    return arrows.flatMap(({ block: number, offset = 0 }) => {
      const drawn = this.drawn.get(number);
      if (!drawn) return [];
      const { block, box, rows } = drawn;
      const spot = String(BigInt(block.data.address) + BigInt(offset));
      const cell = offset > 0 && block.cells.find((each) => covers(each, spot));
      const target = (cell && rows.get(cell)) || box;
      return [{ pointer, target, isDangling: block.isFreed, name: `${address} ${number}` }];
    });
  }

  /**
   * @param {Block} block
   * @param {number} moment
   */
  blockBox(block, moment) {
    const { run } = this.context;
    const { number, name, data, cells, isFreed, isArray, optionalCells, bytesLeftOut } = block;
    const rows = new Map(cells.map((cell) => [cell, this.cellRow(cell, moment)]));
    const isNew = data.allocated.since === moment || data.freed?.since === moment;
    const isBlamed = isFreed && run.blameAt(moment)?.addresses.some((one) => covers(data, one));
    const names = [...block.reachedBy];
    const box = element(
      "div",
      classes({ block: true, freed: isFreed, array: isArray, new: isNew, blamed: isBlamed }),
      this.callRow("title", block, data.allocated, name),
      names.length > 0 &&
        element(
          "p",
          "names",
          names.slice(-4).join(", "),
          names.length > 4 && ` and ${names.length - 4} more`,
        ),
      element(
        "div",
        "fields",
        ...[...rows].flatMap(([cell, made]) => [made, ...memberRows(this.context, cell)]),
      ),
      optionalCells > 0 && disclosure(this.context, `cells ${number}`, `${optionalCells} more`),
      bytesLeftOut > 0 && element("p", "empty", `${grouped(bytesLeftOut)} more bytes`),
      isFreed &&
        data.freed &&
        this.callRow("fate", block, data.freed, `freed ${data.freed.place ?? ""}`),
    );
    box.dataset.block = String(number);
    box.style.setProperty("--hue", String(hueOf(name.replace(/\S* |\[\d+\]$/g, ""))));
    this.drawn.set(number, { block, box, rows });
    return box;
  }

  /**
   * A row that leads to the call that allocated or freed a block.
   * @param {string} kind
   * @param {Block} block
   * @param {HeapCall} call
   * @param {string} text
   */
  callRow(kind, { number }, { moment }, text) {
    const go = moment === undefined ? undefined : () => this.context.jump(moment);
    return row(kind, `${kind} ${number}`, go, text);
  }

  /**
   * @param {Cell} cell
   * @param {number} moment
   */
  cellRow(cell, moment) {
    const { name, value, arrows, leftover, pointer } = cell;
    const isDrawn = arrows && pointer;
    const made = heldRow(
      this.context,
      cell,
      { name, moment },
      span("name", name),
      span("value", leftover ? "not set" : !isDrawn && value),
      arrows && span("dot"),
    );
    made.classList.add("heap-cell");
    return made;
  }
}
