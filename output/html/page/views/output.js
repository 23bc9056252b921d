// What the program has written to stdout and stderr so far.
/** @import { Context } from "../pane.js" */
import { element, grouped, reveal, row, span, within } from "../dom.js";
import { countWhile } from "../track.js";

// More than this would slow stepping down, so it is drawn on request.
const usualCharacters = 20_000;

/**
 * The end of a text, without half a character at its start.
 * @param {string} text
 * @param {number} length
 */
function tailOf(text, length) {
  return text.slice(-length).replace(/^[\udc00-\udfff]/, "");
}

export class OutputView {
  moment = 0;
  /** What tells whether the panel is up to date. */
  shown = "";

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.output = context.run.steps.output;
    this.held = context.run.steps.held;
    this.body = within(root, ".body");
    const enlarge = within(root, ".enlarge");
    enlarge.onclick = () => (enlarge.ariaPressed = String(root.classList.toggle("enlarged")));
  }

  /** @param {{at: number}[]} list */
  countSoFar(list) {
    return countWhile(list.length, (i) => list[i].at <= this.moment);
  }

  /** @param {number} moment */
  draw(moment) {
    this.moment = moment;
    const state = `${this.countSoFar(this.output)} ${this.countSoFar(this.held)}`;
    if (state === this.shown) return;
    this.shown = state;
    this.drawLast(usualCharacters);
    this.body.scrollTop = this.body.scrollHeight;
  }

  /** @param {number} room in characters */
  drawLast(room) {
    const parts = [];
    for (let i = this.countSoFar(this.output) - 1; i >= 0; i--) {
      const { text, stream } = this.output[i];
      if (room > 0) parts.push(span(stream, tailOf(text, room)));
      room -= text.length;
    }
    const showAll = () => this.drawLast(Infinity);
    if (room < 0) parts.push(row("gap", "rest", showAll, `Show ${grouped(-room)} more characters`));
    parts.reverse();

    const waiting = this.held
      .slice(0, this.countSoFar(this.held))
      .filter(({ until = Infinity }) => until > this.moment);
    const calls = span("held", waiting.map(({ text }) => text).join("; "));
    if (waiting.length > 0)
      parts.push(element("p", "empty", "Still in the C library's buffer: ", calls));
    const staysEmpty = this.output.length + this.held.length === 0;
    const absence = staysEmpty ? "Nothing was written while it was traced." : "Nothing yet.";
    this.body.replaceChildren();
    for (const part of parts) this.body.append(part);
    if (parts.length === 0) this.body.append(element("p", "empty", absence));
  }

  /**
   * Marks what a search has found, if it was written just before this moment.
   * @param {string} query
   */
  pointOut(query) {
    const words = query.trim().replace(/[^\w\s]/g, "\\$&");
    const pattern = new RegExp(words.replace(/\s+/g, String.raw`\s+`), "i");
    const fresh = this.output.filter(({ at }) => at === this.moment);
    const index = fresh.findIndex(({ text }) => pattern.test(text));
    if (index < 0) return;
    const size = fresh.reduce((sum, { text }) => sum + text.length, 0);
    this.drawLast(size + usualCharacters);

    const { text } = fresh[index];
    const { index: start, 0: found } = /** @type {RegExpExecArray} */ (pattern.exec(text));
    const mark = element("mark", "", found);
    const piece = [...this.body.querySelectorAll(".out, .error")].at(index - fresh.length);
    piece?.replaceChildren(text.slice(0, start), mark, text.slice(start + found.length));
    reveal(this.body, mark);
  }
}
