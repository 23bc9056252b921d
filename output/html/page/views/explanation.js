// What has just happened, and the next instruction in words and bit by bit.
/** @import { EncodingField, Explanation, Note } from "../data.js" */
/** @import { Context } from "../pane.js" */
/** @import { WhyView } from "./why.js" */
import { element, grouped, hangingLine, row, span, styled, within } from "../dom.js";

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
   * @param {WhyView} why
   */
  constructor(root, context, why) {
    this.why = why;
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
      row(
        "lead",
        "lead",
        () => this.jump(leadsTo),
        `Go to step ${grouped(this.run.stepAt(leadsTo))}`,
      );
    const label = owner && span("owner", `${owner}: `);
    const [first, ...rest] = text.trimEnd().split("\n");
    const head = element("p", "", label, styled(first), lead);
    return element("div", `note note-${kind}`, head, ...rest.map(hangingLine));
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
    const running = this.run.threadNumberAt(moment);
    const isForeign = (/** @type {Note} */ note) => note.kind === "call" && note.thread !== running;
    const own = all.filter((note) => note.kind !== "crash" && !isForeign(note));
    const crash = all.filter((note) => note.kind === "crash").map((note) => this.noteBox(note));
    const blame = this.run.blameAt(moment);
    if (blame) {
      const open = () =>
        this.why.open({ title: blame.subject, facts: [], links: () => blame.links });
      crash[0].firstElementChild?.append(row("lead chain", "chain", open, "Show the chain"));
    }
    return [
      ...crash,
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
