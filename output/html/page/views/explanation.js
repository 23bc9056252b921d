// What has just happened, and the next instruction in words and bit by bit.
/** @import { EncodingField, Explanation, Note } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { element, grouped, row, span, styled, within } from "../dom.js";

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
    this.jump = context.jump;
    this.body = within(root, ".body");
    this.caption = within(root, ".caption");
  }

  /**
   * @param {Note} note
   * @param {string} [owner] its thread, if the text would pass for the running one's
   */
  noteBox({ kind, text, leadsTo }, owner) {
    const lead =
      leadsTo !== undefined &&
      row("lead", "lead", () => this.jump(leadsTo), this.run.writerText(leadsTo));
    const label = owner && span("owner", `${owner}: `);
    return element("div", `note note-${kind}`, label, styled(text.trimEnd()), lead);
  }

  /**
   * @param {Note[]} notes
   * @param {(note: Note) => HTMLElement} boxOf
   */
  latest(notes, boxOf) {
    const most = 12;
    const shown = notes.slice(-most).map(boxOf);
    if (notes.length > most)
      shown.push(element("p", "empty", `${grouped(notes.length - most)} more came before these.`));
    return shown;
  }

  /** @param {number} moment */
  notes(moment) {
    const all = this.run.notesAt(moment);
    const running = this.run.running.at(moment).value;
    const isForeign = (/** @type {Note} */ note) => note.kind === "call" && note.thread !== running;
    const own = all.filter((note) => note.kind !== "crash" && !isForeign(note));
    return [
      ...all.filter((note) => note.kind === "crash").map((note) => this.noteBox(note)),
      ...this.latest(own, (note) => this.noteBox(note)),
      ...this.latest(all.filter(isForeign), (note) => this.noteBox(note, `thread ${note.thread}`)),
    ];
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
