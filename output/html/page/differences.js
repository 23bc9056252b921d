// For two runs: the list of their differences, and the jumps between them.
/** @import { Comparison } from "./data.js" */
/** @import { Stepper } from "./stepper.js" */
import { grouped, span, styled, within } from "./dom.js";

export class Differences {
  /**
   * @param {Comparison} comparison
   * @param {Stepper} stepper
   */
  constructor(comparison, stepper) {
    this.summary = comparison.summary;
    this.stepper = stepper;
    /** Every time that anything differed, in the order of the runs. */
    this.stops = comparison.differences
      .flatMap(({ occurrences, count }, rank) =>
        occurrences.map(({ steps, text }, time) => ({
          moments: steps.map((step, side) => stepper.panes[side].run.momentOf(step)),
          text,
          rank,
          time,
          count,
        })),
      )
      .sort((one, other) => order(one.moments, other.moments));
    this.index = -1;

    const total = comparison.differences.reduce((sum, it) => sum + it.count, comparison.unlisted);
    if (total > this.stops.length)
      within(document, "#unmarked").textContent =
        `${grouped(total - this.stops.length)} more are counted, but not marked.`;

    stepper.panes.forEach((pane, side) => {
      const name = within(pane.root, ".run-name");
      name.append(span("letter", "AB"[side]), pane.run.data.command);
      const moments = this.stops.map((stop) => stop.moments[side]);
      pane.timeline.mark("differs", moments);
    });
    within(document, "#difference-forward").onclick = () => this.advance(1);
    within(document, "#difference-back").onclick = () => this.advance(-1);
    within(document, "#summary").append(styled(this.summary));
    stepper.listeners.push(() => this.draw());
  }

  /** The report puts the difference that matters most first. */
  showFirst() {
    this.index = this.stops.findIndex((stop) => stop.rank === 0);
    this.stepper.go(this.stops[this.index]?.moments ?? [0, 0], false);
  }

  /** @param {number} index */
  orderFromHere(index) {
    const here = this.stepper.panes.map((pane) => pane.moment);
    return this.stops[index] ? order(this.stops[index].moments, here) : NaN;
  }

  /** @param {number} direction */
  advance(direction) {
    const beyond = [...this.stops.keys()].filter((i) => direction * this.orderFromHere(i) > 0);
    const isAtStop = this.orderFromHere(this.index) === 0;
    const next = isAtStop ? this.index + direction : beyond.at(direction > 0 ? 0 : -1);
    if (next === undefined || !this.stops[next]) return;
    this.index = next;
    this.stepper.go(this.stops[next].moments, true);
  }

  draw() {
    if (this.orderFromHere(this.index) !== 0) {
      const here = this.stops.findIndex((_, i) => this.orderFromHere(i) === 0);
      if (here >= 0) this.index = here;
    }
    const stop = this.stops[this.index];
    const count = grouped(this.stops.length);
    const detail = within(document, "#difference");
    within(document, "#difference-count").textContent = stop
      ? `${grouped(this.index + 1)} of ${count}`
      : count;
    detail.replaceChildren(
      stop?.time
        ? span(
            "sgr2",
            `This place differs again, time ${grouped(stop.time + 1)} of ${grouped(stop.count)}:\n`,
          )
        : "",
      styled(stop?.text ?? ""),
    );
    detail.classList.toggle("elsewhere", this.orderFromHere(this.index) !== 0);
    this.markUnequalValues();
  }

  markUnequalValues() {
    const [a, b] = this.stepper.panes.map((pane) => {
      const rows = [...pane.root.querySelectorAll("button")].filter((it) => it.dataset.value);
      return new Map(rows.map((it) => [it.dataset.key, it]));
    });
    for (const [key, one] of a) {
      const other = b.get(key);
      if (other && other.dataset.value !== one.dataset.value)
        for (const each of [one, other]) each.classList.add("unequal");
    }
  }
}

/**
 * @param {number[]} one
 * @param {number[]} other
 */
function order(one, other) {
  return one[0] - other[0] || one[1] - other[1];
}
