// Values that change over a trace, looked up by bisection.

/**
 * The number of leading indexes for which `holds` is true.
 * @param {number} length
 * @param {(index: number) => boolean} holds
 */
export function countWhile(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Track {
  /** @param {import("./data.js").TrackData} changes */
  constructor(changes) {
    for (let i = 2; i < changes.length; i += 2) changes[i] += changes[i - 2];
    this.changes = changes;
  }

  /**
   * The value at a moment, and the moment at which it was set. Before any, both are 0.
   * @param {number} moment
   */
  at(moment) {
    const count = countWhile(this.changes.length / 2, (i) => this.changes[2 * i] <= moment);
    return { since: this.changes[2 * count - 2] ?? 0, value: this.changes[2 * count - 1] ?? 0 };
  }

  *[Symbol.iterator]() {
    for (let i = 0; i < this.changes.length; i += 2)
      yield { since: this.changes[i], value: this.changes[i + 1] };
  }
}
