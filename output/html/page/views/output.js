// What the program has written to stdout and stderr so far.
/** @import { Context } from "../pane.js" */
import { element, span, within } from "../dom.js";
import { countWhile } from "../track.js";

export class OutputView {
  shown = -1;

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.output = context.run.steps.output;
    this.body = within(root, ".body");
  }

  /** @param {number} moment */
  draw(moment) {
    const count = countWhile(this.output.length, (i) => this.output[i].at <= moment);
    if (count === this.shown) return;
    this.shown = count;

    const pieces = [];
    let room = 8000;
    for (let i = count - 1; i >= 0 && room > 0; i--) {
      const { text, error } = this.output[i];
      pieces.unshift(span(error ? "error" : "", text.slice(-room)));
      room -= text.length;
    }
    if (room <= 0) pieces.unshift(span("sgr2", "…"));
    const why =
      this.output.length > 0
        ? "Nothing yet."
        : "None while traced. Unless it goes to a terminal, printf holds text back until the exit.";
    this.body.replaceChildren(...(count > 0 ? pieces : [element("p", "empty", why)]));
    this.body.scrollTop = count > 0 ? this.body.scrollHeight : 0;
  }
}
