// Where the timeline puts each thread, and each depth of its calls.

/** @typedef {{thread: number, top: number, height: number}} Lane */

/**
 * @param {number[]} threads
 * @param {number} usualHeight of the whole timeline, which grows if it must
 * @param {number} [wide] a thread that gets the usual height all to itself
 * @returns {Lane[]}
 */
export function lanesOf(threads, usualHeight, wide) {
  const [lowest, count] = [16, threads.length];
  const share =
    count === 1 ? usualHeight : Math.max(lowest, Math.floor((1.3 * usualHeight) / count));
  let bottom = 0;
  return threads.map((thread) => {
    const height = wide === undefined ? share : thread === wide ? usualHeight : lowest;
    return { thread, top: (bottom += height) - height, height };
  });
}

export const nameHeight = 11;

/**
 * If a lane has too many depths to name them all, it leaves out the callers that all of its steps
 * in view share. If there are still too many, the outermost keep room for their names.
 */
export class Rows {
  /**
   * @param {{top: number, height: number}} room
   * @param {number} shallowest the depth of a step in view
   * @param {number} deepest
   */
  constructor({ top, height }, shallowest, deepest) {
    const fitting = Math.max(1, Math.floor(height / nameHeight));
    this.start = top;
    this.first = Math.max(0, Math.min(shallowest, deepest + 1 - fitting));
    const count = deepest + 1 - this.first;
    this.named = count <= fitting ? count : Math.min(2, Math.ceil(fitting / 2));
    this.outer =
      count <= fitting ? Math.min(20, height / count) : nameHeight + Number(fitting > 2) * 2;
    this.inner = (height - this.named * this.outer) / Math.max(1, count - this.named);
  }

  /** @param {number} depth */
  top(depth) {
    const row = Math.max(0, depth - this.first);
    const inner = Math.max(0, row - this.named);
    return this.start + (row - inner) * this.outer + inner * this.inner;
  }

  /** @param {number} depth */
  height(depth) {
    return this.top(depth + 1) - this.top(depth);
  }
}
