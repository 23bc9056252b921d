// Arrows from pointers to the blocks that they point to.
import { classes } from "../dom.js";

/**
 * @typedef {object} Pointing
 * @property {Element} pointer its row
 * @property {Element} target the block, or the cell that an offset leads to
 * @property {boolean} isDangling
 * @property {string} name for tests, "address block"
 */

/**
 * The curve from one box to another, and the direction in which it arrives.
 * @param {DOMRect} from
 * @param {DOMRect} block that holds `from`
 * @param {DOMRect} to
 */
function route(from, block, to) {
  const y = from.top + from.height / 2;
  const [middle, side] = [to.left + to.width / 2, to.top + Math.min(9, to.height / 2)];
  if (to.left >= block.right && to.top < block.bottom + 8) {
    const bend = Math.max(12, (to.left - from.right) / 2);
    const curve = `M${from.right - 8} ${y} C${from.right + bend} ${y} ${to.left - bend} ${side}`;
    return `${curve} ${to.left} ${side} m-6 -4 l6 4 l-6 4`;
  }
  if (to.top < block.bottom) {
    // Back to an earlier block, round the left of both.
    const far = Math.min(block.left, to.left) - 16 - Math.min(10, (y - side) / 32);
    return `M${from.left} ${y} C${far} ${y} ${far} ${side} ${to.left} ${side} m-6 -4 l6 4 l-6 4`;
  }
  const head = `${to.top} m-4 -6 l4 6 l4 -6`;
  const isLast = block.bottom - from.bottom < 17;
  if (isLast && to.left < from.right - 8 && from.right - 8 < to.right)
    return `M${from.right - 8} ${y} V${head}`;
  if (middle < block.left + block.width / 2) {
    const x = Math.min(middle, block.left - 8);
    return `M${from.left} ${y} Q${x} ${y} ${x} ${head}`;
  }
  const x = Math.max(middle, Math.min(block.right + 8, to.right - 6));
  return `M${from.right - 8} ${y} C${Math.max(x, block.right + 20)} ${y} ${x} ${y} ${x} ${head}`;
}

/**
 * @param {SVGSVGElement} svg
 * @param {Pointing[]} arrows
 */
export function drawArrows(svg, arrows) {
  const origin = svg.getBoundingClientRect();
  const boxOf = (/** @type {Element} */ part) => {
    const { left, top, width, height } = part.getBoundingClientRect();
    return new DOMRect(left - origin.left, top - origin.top, width, height);
  };
  const paths = arrows.map(({ pointer, target, isDangling, name }) => {
    const [from, to] = [boxOf(pointer), boxOf(target)];
    const block = pointer.closest(".block");
    // A slot lies to the left of every block, at any height.
    const around = block ? boxOf(block) : new DOMRect(0, 0, from.right, Number.MAX_VALUE);
    if (!block) from.width += 8;
    const path = document.createElementNS(svg.namespaceURI, "path");
    const isFar = Math.hypot(to.left - from.left, to.top - from.top) > 220;
    path.setAttribute("d", route(from, around, to));
    path.setAttribute("class", classes({ dangling: isDangling, far: block && isFar }));
    path.setAttribute("data-arrow", name);
    return path;
  });
  svg.replaceChildren(...paths);
}
