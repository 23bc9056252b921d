// Arranges blocks as trees. What a block points to lies below it if it is of the same type, as in
// a list or a tree, and beside it otherwise.
/** @import { Block } from "../heap.js" */
import { element } from "../dom.js";

/** @typedef {{block: Block, children: {field: string, tree: Tree}[]}} Tree */

/**
 * A block hangs under the first that reaches it. Those that none points to come first, so a
 * variable that moves along a list doesn't break it up.
 * @param {Map<number, Block>} blocks
 */
function treesOf(blocks) {
  const targetsOf = (/** @type {Block} */ { cells }) =>
    cells.flatMap(({ name, arrows = [] }) => arrows.map(({ block }) => ({ name, block })));
  const all = [...blocks.values()];
  const pointedTo = new Set(all.flatMap(targetsOf).map(({ block }) => block));
  const placed = new Set();
  /** @type {Tree[]} */
  const roots = [];
  for (const root of [...all.filter(({ number }) => !pointedTo.has(number)), ...all]) {
    if (placed.has(root)) continue;
    placed.add(root);
    /** @type {Tree[]} */
    const queue = [{ block: root, children: [] }];
    roots.push(queue[0]);
    for (const { block, children } of queue)
      for (const { name, block: number } of targetsOf(block)) {
        const child = blocks.get(number);
        if (!child || placed.has(child)) continue;
        placed.add(child);
        queue.push({ block: child, children: [] });
        children.push({ field: name, tree: queue[queue.length - 1] });
      }
  }
  return roots;
}

/**
 * @param {Map<number, Block>} blocks
 * @param {(block: Block) => HTMLElement} boxOf
 */
export function layOutHeap(blocks, boxOf) {
  const roots = treesOf(blocks);
  /** The fields by which some block of a type has another below it, such as "left" and "right". */
  const branches = new Set();
  const noteBranches = (/** @type {Tree} */ { block, children }) => {
    for (const { field, tree } of children) {
      if (tree.block.name === block.name) branches.add(`${block.name} ${field}`);
      noteBranches(tree);
    }
  };
  roots.forEach(noteBranches);

  /** @type {(tree: Tree) => HTMLElement} */
  const place = ({ block, children }) => {
    const below = children.filter(({ tree }) => tree.block.name === block.name);
    const beside = children.filter((child) => !below.includes(child));
    // An empty branch keeps its place, so that an only child lies to its own side.
    const places = [...new Set(block.cells.map(({ name }) => name))]
      .filter((name) => below.length > 0 && branches.has(`${block.name} ${name}`))
      .flatMap((name) => {
        const trees = below.filter(({ field }) => field === name).map(({ tree }) => place(tree));
        return trees.length > 0 ? trees : [element("div", "vacant")];
      });
    return element(
      "div",
      places.length > 1 ? "tree branching" : "tree",
      element(
        "div",
        "level",
        boxOf(block),
        beside.length > 0 && element("div", "beside", ...beside.map(({ tree }) => place(tree))),
      ),
      places.length > 0 && element("div", "level", ...places),
    );
  };
  return roots.map(place);
}
