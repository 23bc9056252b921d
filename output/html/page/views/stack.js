// The stack as people draw it: high addresses on top, a box for each slot, grouped in frames.
/** @import { Frame, Slot } from "../data.js" */
/** @import { Context } from "../pane.js" */
/** @import { Pointer } from "./stack_slot.js" */
import { classes, element, grouped, reveal, row, span, within } from "../dom.js";
import { covers, memberRows } from "./held.js";
import { hueOf } from "./hues.js";
import { drawLinks } from "./stack_links.js";
import { slotRow } from "./stack_slot.js";

/**
 * @typedef {object} DrawnSlot
 * @property {Slot} slot
 * @property {HTMLElement} box its row, or the title of its frame if that is closed
 */

/**
 * @param {DrawnSlot[]} drawn
 * @param {string | undefined} address
 */
export function boxAt(drawn, address) {
  return address ? drawn.find(({ slot }) => covers(slot, address))?.box : undefined;
}

/**
 * Tells a frame from those of earlier and later calls at its depth.
 * @param {Frame & {depth: number}} frame
 */
function keyOf({ depth, entered, name }) {
  return `frame ${depth} ${entered ?? name}`;
}

export class StackView {
  moment = NaN;
  /** @type {DrawnSlot[]} */
  drawn = [];
  /** @type {Map<string, boolean>} By keyOf(), the frames that were opened or closed by hand. */
  chosen = new Map();

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.context = context;
    this.body = within(root, ".body");
    this.picture = within(root, ".picture");
    this.frames = within(root, ".frames");
  }

  /**
   * @param {number} moment
   * @param {"sp" | "bp"} kind
   * @returns {Pointer}
   */
  pointer(moment, kind) {
    const { run } = this.context;
    const register = run.registersAt(moment).find(({ name }) => name.endsWith(kind));
    const value = register && run.value(register.track.at(moment).value);
    return { name: register?.name ?? "", address: value?.bits };
  }

  /** @param {number} moment */
  draw(moment) {
    const { hidden, frames } = this.context.run.stackAt(moment);
    const [rsp, rbp] = [this.pointer(moment, "sp"), this.pointer(moment, "bp")];
    // From the innermost frame outwards, since those nearest to rsp get the room.
    this.drawn = [];
    const boxes = frames.reverse().map((frame) => this.frameBox(frame, moment, rbp));
    boxes[0]?.classList.add("innermost");
    this.frames.replaceChildren(
      hidden > 0 ? element("p", "empty", `${grouped(hidden)} older frames lie above these.`) : "",
      ...boxes.reverse(),
      frames.length > 0 ? this.freeSpace(rsp.name) : element("p", "empty", "The stack is unknown."),
    );

    this.picture.classList.toggle("stepping", Math.abs(moment - this.moment) === 1);
    this.moment = moment;
    this.placeArrow(within(this.picture, ".arrow-sp"), rsp);
    this.placeArrow(within(this.picture, ".arrow-bp"), rbp);
    drawLinks(this.picture, this.drawn);
    reveal(this.body, this.frames.lastElementChild);
    reveal(
      this.body,
      this.frames.querySelector(".blamed") ?? this.frames.querySelector(".changed"),
    );
  }

  /** Puts the focus on the slot that was just written, or else on the lowest. */
  focus() {
    const slots = [...this.frames.querySelectorAll("button")].filter((it) => it.matches(".slot"));
    (slots.find((slot) => slot.matches(".changed")) ?? slots.at(-1))?.focus();
  }

  /**
   * @param {HTMLElement} arrow
   * @param {Pointer} pointer
   */
  placeArrow(arrow, { name, address }) {
    const box = boxAt(this.drawn, address);
    arrow.textContent = name;
    arrow.hidden = !box;
    if (box) arrow.style.top = `${box.offsetTop + box.offsetHeight / 2}px`;
  }

  /** @param {string} pointer */
  freeSpace(pointer) {
    const text =
      pointer === "rsp"
        ? "Red zone: a function may use the 128 bytes below rsp without moving it."
        : "Free: the next push goes here.";
    return element("div", classes({ free: true, red: pointer === "rsp" }), text);
  }

  /**
   * @param {Frame & {depth: number}} frame
   * @param {number} moment
   * @param {Pointer} rbp
   */
  frameBox(frame, moment, rbp) {
    const { run } = this.context;
    /** @type {Slot[]} */
    const slots = frame.slots.map((ref) => run.value(ref));
    const isOpen = this.chosen.get(keyOf(frame)) ?? this.deservesRoom(frame, slots, moment);
    const title = this.frameTitle(frame, isOpen);
    const box = element("div", classes({ frame: true, closed: !isOpen }), title);
    box.style.setProperty("--hue", String(hueOf(frame.name)));

    const isBased = slots.some(({ role, address }) => role === "link" && address === rbp.address);
    for (const slot of slots) {
      const made = isOpen && slotRow(this.context, slot, isBased ? rbp : undefined, moment);
      this.drawn.push({ slot, box: made || title });
      if (made) box.append(made, ...memberRows(this.context, slot));
    }
    return box;
  }

  /**
   * @param {Frame} frame
   * @param {Slot[]} slots
   * @param {number} moment
   */
  deservesRoom(frame, slots, moment) {
    const { run } = this.context;
    const [previous, blamed = []] = [run.previous(moment), run.blameAt(moment)?.addresses];
    const isNews = (/** @type {Slot} */ slot) =>
      slot.writer === previous || blamed.some((address) => covers(slot, address));
    const mostSlots = innerHeight / 26;
    if (this.drawn.length === 0 || slots.some(isNews)) return true;
    // Frames that are older than the trace and have no source are mostly the C library's.
    return this.drawn.length < mostSlots && (frame.entered !== undefined || Boolean(frame.src));
  }

  /**
   * @param {Frame & {depth: number}} frame
   * @param {boolean} isOpen
   */
  frameTitle(frame, isOpen) {
    const toggle = () => {
      this.chosen.set(keyOf(frame), !isOpen);
      const { scrollTop } = this.body;
      this.context.redraw();
      this.body.scrollTop = scrollTop;
    };
    const title = row(
      "title",
      keyOf(frame),
      toggle,
      span("name", frame.name || "unnamed code"),
      span("src", frame.src),
    );
    title.ariaExpanded = String(isOpen);
    return title;
  }
}
