// The stack as people draw it: high addresses on top, a box for each slot, grouped in frames.
/** @import { Frame, Slot } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { classes, element, grouped, plain, reveal, row, span, styled, within } from "../dom.js";
import { drawLinks } from "./stack_links.js";
import { hueOf } from "./hues.js";

/** @typedef {{slot: Slot, box: HTMLElement}} DrawnSlot */
/** @typedef {{name: string, address?: string}} Pointer */

/**
 * @param {DrawnSlot[]} drawn
 * @param {string | undefined} address
 */
export function boxAt(drawn, address) {
  if (!address) return undefined;
  return drawn.find(({ slot }) => {
    const offset = BigInt(address) - BigInt(slot.address);
    return offset >= 0 && offset < slot.size;
  })?.box;
}

/**
 * "rbp-0x4", as the instructions have it.
 * @param {Slot} slot
 * @param {Pointer} base
 */
function offsetText(slot, { name, address = "0" }) {
  const offset = BigInt(slot.address) - BigInt(address);
  if (offset === 0n) return "";
  return offset < 0 ? `${name}-0x${(-offset).toString(16)}` : `${name}+0x${offset.toString(16)}`;
}

export class StackView {
  /** @type {DrawnSlot[]} */
  drawn = [];
  /** @type {Set<number>} The depths of frames that were opened or closed by hand. */
  toggled = new Set();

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
    const register = run.threadAt(moment).registers.find(({ name }) => name.endsWith(kind));
    const value = register && run.value(register.track.at(moment).value);
    return { name: register?.name ?? "", address: value?.bits };
  }

  /** @param {number} moment */
  draw(moment) {
    const { hidden, frames } = this.context.run.stackAt(moment);
    const [rsp, rbp] = [this.pointer(moment, "sp"), this.pointer(moment, "bp")];
    this.drawn = [];
    this.frames.replaceChildren(
      hidden > 0 ? element("p", "empty", `${grouped(hidden)} older frames lie above these.`) : "",
      ...frames.map((frame) => this.frameBox(frame, moment, frames.at(-1)?.depth ?? 0)),
      frames.length > 0 ? this.freeSpace(rsp.name) : element("p", "empty", "The stack is unknown."),
    );

    this.placeArrow(within(this.picture, ".arrow-sp"), rsp);
    this.placeArrow(within(this.picture, ".arrow-bp"), rbp);
    drawLinks(this.picture, this.drawn);
    reveal(this.body, this.frames.lastElementChild);
    reveal(this.body, this.drawn.findLast(({ box }) => box.matches(".changed"))?.box ?? null);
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
   * @param {number} innermost the depth of the frame that runs
   */
  frameBox(frame, moment, innermost) {
    // Frames that were there before the trace and have no source, such as the C library's.
    const isObscure = !frame.entered && !frame.src && frame.depth < innermost;
    const isOpen = isObscure === this.toggled.has(frame.depth);
    const toggle = () => {
      if (!this.toggled.delete(frame.depth)) this.toggled.add(frame.depth);
      const { scrollTop } = this.body;
      this.context.scrub(moment);
      this.body.scrollTop = scrollTop;
    };
    const title = row(
      "title",
      `frame ${frame.depth}`,
      toggle,
      span("name", frame.name || "unnamed code"),
      span("src", frame.src),
    );
    title.ariaExpanded = String(isOpen);
    const box = element(
      "div",
      classes({ frame: true, innermost: frame.depth === innermost, closed: !isOpen }),
      title,
    );
    box.style.setProperty("--hue", String(hueOf(frame.name)));
    if (isOpen) this.addSlots(box, frame, moment);
    return box;
  }

  /**
   * @param {HTMLElement} box
   * @param {Frame} frame
   * @param {number} moment
   */
  addSlots(box, frame, moment) {
    /** @type {Slot[]} */
    const slots = frame.slots.map((ref) => this.context.run.value(ref));
    const rbp = this.pointer(moment, "bp");
    const isBased = slots.some(({ role, address }) => role === "link" && address === rbp.address);
    const previous = this.context.run.previous(moment);
    for (const slot of slots) {
      const drawn = this.slotBox(slot, isBased ? offsetText(slot, rbp) : "", previous);
      this.drawn.push({ slot, box: drawn });
      box.append(drawn);
    }
  }

  /**
   * @param {Slot} slot
   * @param {string} offset
   * @param {number} previous the thread's last step
   */
  slotBox(slot, offset, previous) {
    const { run, jump } = this.context;
    const { writer, red, leftover, label = "" } = slot;
    const [what, destination] = label.split("→ ");
    const made = row(
      classes({
        slot: true,
        [`slot-${slot.role}`]: true,
        red,
        leftover,
        changed: writer === previous,
      }),
      slot.address,
      writer === undefined ? undefined : () => jump(writer),
      span("place", span("offset", offset), span("address", `…${slot.address.slice(-4)}`)),
      span(
        "cell",
        span(
          "label",
          span("what", styled(what)),
          span("detail", leftover ? " not set yet" : destination && `→ ${plain(destination)}`),
        ),
        span("value", slot.value),
      ),
    );
    if (!leftover) made.dataset.value = slot.value;
    made.title =
      `${slot.address}, ${grouped(slot.size)} bytes: ${slot.value}\n${plain(label)}\n` +
      (writer === undefined
        ? "No step has written it"
        : `Written by step ${grouped(run.stepAt(writer))}`);
    return made;
  }
}
