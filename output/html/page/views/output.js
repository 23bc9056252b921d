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
    const held = [];
    let room = 8000;
    let isFlushed = false;
    for (let i = count - 1; i >= 0 && room > 0; i--) {
      const { text, stream } = this.output[i];
      isFlushed ||= stream === "out";
      if (stream === "held" && isFlushed) continue;
      if (stream === "held") held.unshift(text);
      else pieces.unshift(span(stream, text.slice(-room)));
      room -= text.length;
    }
    if (room <= 0) pieces.unshift(span("sgr2", "…"));
    if (held.length > 0)
      pieces.push(
        element("p", "empty", "Still in the C library's buffer: ", span("held", held.join(" "))),
      );
    const absence =
      this.output.length > 0 ? "Nothing yet." : "Nothing was written while it was traced.";
    this.body.replaceChildren(...(count > 0 ? pieces : [element("p", "empty", absence)]));
    this.body.scrollTop = this.body.scrollHeight;
  }
}
