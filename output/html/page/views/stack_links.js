// Arrows from the slots that point into the stack: the chain of saved rbps, and pointers.
/** @import { DrawnSlot } from "./stack.js" */
import { boxAt } from "./stack.js";

/**
 * @param {HTMLElement} picture
 * @param {DrawnSlot[]} drawn
 */
export function drawLinks(picture, drawn) {
  const svg = picture.querySelector("svg");
  if (!svg) return;
  const middleOf = (/** @type {HTMLElement} */ box) => box.offsetTop + box.offsetHeight / 2;
  let pointers = 0;
  const paths = drawn.flatMap(({ slot, box }) => {
    const isMeant = slot.role === "link" || (slot.role === "variable" && !slot.leftover);
    const target = isMeant && box.matches(".slot") && boxAt(drawn, slot.target);
    if (!target || target === box) return [];

    const reach = slot.role === "link" ? 16 : 22 + 4 * (pointers++ % 2);
    const side = Math.sign(middleOf(target) - middleOf(box));
    const [from, to] = [middleOf(box) + 5 * side, middleOf(target) - 5 * side];
    const bend = side * Math.min(12, Math.abs(to - from) / 2);
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute(
      "d",
      `M0 ${from} h4 Q${reach} ${from} ${reach} ${from + bend} V${to - bend} ` +
        `Q${reach} ${to} 6 ${to} H2 m5 -4 l-5 4 l5 4`,
    );
    path.setAttribute("class", slot.role);
    path.setAttribute("data-link", `${slot.address} ${slot.target}`);
    return [path];
  });
  svg.replaceChildren(...paths);
}
