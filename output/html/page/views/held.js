// What a stack slot and a heap cell have in common.
/** @import { Held } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { element, grouped, row, span } from "../dom.js";
import { offerWhy } from "./why.js";

/**
 * A row that leads to the step that wrote it.
 * @param {Context} context
 * @param {Held & {address: string, size: number}} held
 * @param {{name: string, moment: number}} about
 * @param {import("../dom.js").Child[]} children
 */
export function heldRow({ run, jump }, held, { name, moment }, ...children) {
  const { address, size, value, writer, leftover, links = [], arrows = [] } = held;
  const made = row("", address, writer === undefined ? undefined : () => jump(writer), ...children);
  const isBlamed = (/** @type {string} */ one) => covers(held, one);
  made.classList.toggle("leftover", Boolean(leftover));
  made.classList.toggle("changed", writer === run.previous(moment));
  made.classList.toggle("blamed", run.blameAt(moment)?.addresses.some(isBlamed) ?? false);
  made.classList.toggle(
    "dangling",
    arrows.some(({ block }) => run.heap.isFreed(block, moment)),
  );
  if (!leftover) made.dataset.value = value;
  offerWhy(made, {
    title: `${name || `[${address}]`} = ${value}`,
    facts: [`${grouped(size)} bytes at ${address}`, run.writerText(writer ?? -1)],
    links: () => links,
  });
  return made;
}

/**
 * @param {{address: string, size: number}} place
 * @param {string} address
 */
export function covers(place, address) {
  const offset = BigInt(address) - BigInt(place.address);
  return offset >= 0 && offset < place.size;
}

/**
 * A row that shows or hides some others.
 * @param {Context} context
 * @param {string} key
 * @param {string} what
 */
export function disclosure({ opened, redraw }, key, what) {
  const isOpen = opened.has(key);
  const toggle = () => {
    if (!opened.delete(key)) opened.add(key);
    redraw();
  };
  const made = row("disclosure", key, toggle, `${isOpen ? "Hide" : "Show"} ${what}`);
  made.ariaExpanded = String(isOpen);
  return made;
}

/**
 * A std::vector or a std::string shows its members on request.
 * @param {Context} context
 * @param {Held & {address: string}} held
 */
export function memberRows(context, { address, members }) {
  if (!members) return [];
  const key = `members ${address}`;
  const rows = (context.opened.has(key) ? members : []).map(({ name, value }) =>
    element("p", "member", span("name", name), " ", span("value", value)),
  );
  return [element("div", "members", disclosure(context, key, "members"), ...rows)];
}
