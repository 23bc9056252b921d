// One slot of the stack: its address, what it is and its value.
/** @import { Slot } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { classes, plain, span, styled } from "../dom.js";
import { heldRow } from "./held.js";

/** @typedef {{name: string, address?: string}} Pointer */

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

/**
 * A slot that has no name is known by the instruction that filled it.
 * @param {Context} context
 * @param {Slot} slot
 */
function labelOf({ run }, { role, label = "", leftover, overwritten, writer = -1 }) {
  const [what, destination] = label.split("→ ");
  const filler = role === "unnamed" && !leftover && run.siteAt(writer)?.assembly;
  const detail = leftover ? " not set yet" : destination && `→ ${plain(destination)}`;
  return span(
    "label",
    filler
      ? span("filler", `${plain(filler).replace(/ +(.*PTR )?/, " ")} `)
      : span("what", styled(what)),
    overwritten ? span("detail overwritten", "overwritten") : span("detail", detail),
  );
}

/**
 * @param {Context} context
 * @param {Slot} slot
 * @param {Pointer | undefined} base if the frame's offsets count from it
 * @param {number} moment
 */
export function slotRow(context, slot, base, moment) {
  const { role, address, value, red, label = "" } = slot;
  const made = heldRow(
    context,
    slot,
    { name: role === "unnamed" ? "" : plain(label).split(/ \(| →/)[0], moment },
    span(
      "place",
      span("offset", base && offsetText(slot, base)),
      span("address", `…${address.slice(-4)}`),
    ),
    span("cell", labelOf(context, slot), span("value", value)),
  );
  made.className += ` ${classes({ slot: true, [`slot-${role}`]: true, red })}`;
  return made;
}
