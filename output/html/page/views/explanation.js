// What has just happened, and the next instruction in words and bit by bit.
/** @import { EncodingField, Explanation } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { element, grouped, span, styled, within } from "../dom.js";

/** @param {EncodingField} field */
function encodingRow({ name, bytes, bits, meaning }) {
  return element(
    "div",
    `field field-${name.toLowerCase()}`,
    span(
      "coded",
      span("bytes", bytes),
      span("bits", ...bits.split(" ").map((group) => group && span("", group))),
    ),
    span("meaning", span("name", name), " ", meaning),
  );
}

export class ExplanationView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.run = context.run;
    this.body = within(root, ".body");
    this.caption = within(root, ".caption");
  }

  /** @param {number} moment */
  notes(moment) {
    const most = 12;
    const all = this.run.notesAt(moment);
    const crashes = all.filter((note) => note.kind === "crash");
    const others = all.filter((note) => note.kind !== "crash");
    const shown = [...crashes, ...others.slice(-most)].map((note) =>
      element("div", `note note-${note.kind}`, styled(note.text.trimEnd())),
    );
    if (others.length > most)
      shown.push(element("p", "empty", `${grouped(others.length - most)} more came before these.`));
    return shown;
  }

  /** @param {number} moment */
  draw(moment) {
    const site = this.run.siteAt(moment);
    this.caption.textContent = site ? `rip = ${site.rip}` : "";
    this.body.replaceChildren(...this.notes(moment));
    this.body.scrollTop = 0;
    if (!site) return;
    const remark = this.run.text(this.run.steps.remark[moment]);
    this.body.append(
      element(
        "p",
        "headline",
        span("assembly", styled(site.assembly)),
        span("remark", styled(remark)),
      ),
    );
    /** @type {Explanation | null} */
    const explanation = this.run.value(site.explanation);
    if (!explanation) return;
    this.body.append(
      element("p", "sentence", explanation.sentence),
      element("div", "encoding", ...explanation.fields.map(encodingRow)),
    );
  }
}
