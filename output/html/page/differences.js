// For two runs: the list of their differences, and the jumps between them.
/** @import { Comparison } from "./data.js" */
/** @import { Stepper } from "./stepper.js" */
import { classes, element, grouped, hangingLine, row, span, styled, within } from "./dom.js";
import { drawLongList } from "./views/long_list.js";

export class Differences {
  /**
   * @param {Comparison} comparison
   * @param {Stepper} stepper
   */
  constructor(comparison, stepper) {
    this.stepper = stepper;
    /** The causes come before the places that only pass a difference on. */
    this.places = [false, true].flatMap((follows) =>
      comparison.differences.filter((each) => Boolean(each.follows) === follows),
    );
    this.everywhere = /** @type {HTMLInputElement} */ (within(document, "#everywhere"));
    /** Every time that anything differed, in the order of the runs. */
    this.stops = this.places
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
    /** @type {number | undefined} */
    this.listedRank = -1;
    this.everywhere.onchange = () => this.everywhere.blur();

    const total = comparison.differences.reduce((sum, it) => sum + it.count, comparison.unlisted);
    if (total > this.stops.length)
      within(document, "#unmarked").textContent =
        `${grouped(total - this.stops.length)} more are counted, but not marked.`;

    stepper.panes.forEach((pane, side) => {
      const moments = this.stops.map((stop) => stop.moments[side]);
      pane.timeline.mark("differs", moments);
    });
    within(document, "#difference-forward").onclick = () => this.advance(1);
    within(document, "#difference-back").onclick = () => this.advance(-1);
    within(document, "#summary").append(
      ...comparison.summary.trimEnd().split("\n").map(hangingLine),
    );
    stepper.listeners.push(() => this.draw());
  }

  /**
   * Goes to the first time that a place differs. The one that matters most has rank 0.
   * @param {number} rank
   * @param {boolean} isJump
   */
  showPlace(rank, isJump) {
    this.index = this.stops.findIndex((stop) => stop.rank === rank);
    this.stepper.go(this.stops[this.index]?.moments ?? [0, 0], isJump);
  }

  /** @param {number} index */
  orderFromHere(index) {
    const here = this.stepper.moments();
    return this.stops[index] ? order(this.stops[index].moments, here) : NaN;
  }

  /** @param {number} direction */
  advance(direction) {
    const isAtStop = this.orderFromHere(this.index) === 0;
    const next = [...this.stops.keys()]
      .filter((i) => direction * (isAtStop ? i - this.index : this.orderFromHere(i)) > 0)
      .filter((i) => this.everywhere.checked || !this.places[this.stops[i].rank].follows)
      .at(direction > 0 ? 0 : -1);
    if (next === undefined) return;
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
      ...(stop?.text.trimEnd().split("\n") ?? []).map(hangingLine),
    );
    detail.classList.toggle("elsewhere", this.orderFromHere(this.index) !== 0);
    if (stop?.rank !== this.listedRank) this.drawList((this.listedRank = stop?.rank));
    this.markUnequalValues();
  }

  /** @param {number | undefined} current a rank */
  drawList(current) {
    const list = within(document, "#places");
    const hadFocus = list.contains(document.activeElement);
    drawLongList(list, this.places.length, current ?? 0, (rank) => {
      const { title, follows, count } = this.places[rank];
      const made = row(
        classes({ difference: true, follows, current: rank === current }),
        String(rank),
        () => this.showPlace(rank, true),
        styled(title),
        count > 1 && span("sgr2", `  ${grouped(count)} times`),
      );
      if (rank > 0 && follows === this.places[rank - 1].follows) return [made];
      return [element("h3", "", follows ? "These only pass a difference on" : "Causes"), made];
    });
    if (hadFocus) within(list, ".current").focus({ preventScroll: true });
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
