// Draws the part of a list around its current row, and more of it on request.
import { grouped, reveal, row } from "../dom.js";

/**
 * @param {HTMLElement} box
 * @param {number} length
 * @param {number} current an index
 * @param {(index: number) => HTMLElement[]} rowsOf
 */
export function drawLongList(box, length, current, rowsOf) {
  /**
   * @param {number} from
   * @param {number} to
   */
  const between = (from, to) =>
    Array.from({ length: to - from }, (_, i) => rowsOf(from + i)).flat();

  /**
   * Stands for the rows in [from, to). Choosing it draws those nearest to the current row.
   * @param {number} from
   * @param {number} to
   * @returns {HTMLElement[]}
   */
  const rest = (from, to) => {
    if (from >= to) return [];
    const isAbove = from <= current;
    const made = row(
      "gap",
      `rest ${from}`,
      () => {
        const split = isAbove ? Math.max(from, to - 200) : Math.min(to, from + 200);
        const height = box.scrollHeight;
        const top = box.scrollTop;
        if (isAbove) made.replaceWith(...rest(from, split), ...between(split, to));
        else made.replaceWith(...between(from, split), ...rest(split, to));
        box.focus();
        box.scrollTop = top + (isAbove ? box.scrollHeight - height : 0);
      },
      `Show ${grouped(to - from)} more`,
    );
    return [made];
  };

  // Whole blocks, so that the rows stay put while the current one moves a little.
  const block = Math.ceil(innerHeight / 45);
  const start = Math.max(
    0,
    Math.min((Math.floor(current / block) - 1) * block, length - 3 * block),
  );
  const end = Math.min(length, start + 3 * block);
  box.replaceChildren(...rest(0, start), ...between(start, end), ...rest(end, length));
  reveal(box, box.querySelector(".current") ?? box.querySelector(".previous"));
}
