// The current function's instructions that ran, each with what it last did in this call.
/** @import { Note, Site } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { classes, element, row, span, styled, within } from "../dom.js";
import { seekNext } from "../moves.js";
import { drawLongList } from "./long_list.js";
import { bandOf } from "./source.js";

/** @param {Site} site */
function routineKey(site) {
  return `${site.start} ${site.routine}`;
}

export class InstructionsView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.context = context;
    this.body = within(root, ".body");
    this.caption = within(root, ".caption");
    /** @type {Map<string, {site: Site, id: number, address: bigint}[]>} */
    this.routines = new Map();
    for (const [id, site] of context.run.data.sites.entries()) {
      if (!this.routines.has(routineKey(site))) this.routines.set(routineKey(site), []);
      this.routines.get(routineKey(site))?.push({ site, id, address: BigInt(site.rip) });
    }
    for (const listed of this.routines.values())
      listed.sort((one, other) => Number(one.address - other.address));
    /** @type {Map<number, Note>} The last folded call of each step that made one. */
    this.foldedCalls = new Map();
    for (const note of context.run.steps.notes)
      if (note.kind === "call") this.foldedCalls.set(note.after, note);
  }

  /**
   * For each site, the moment at which this call last ran it, or -1.
   * @param {number} moment
   */
  lastRuns(moment) {
    const { run } = this.context;
    const { call, calls, site } = run.steps;
    const current = run.callAt(moment);
    const moments = new Int32Array(run.data.sites.length).fill(-1);
    for (let at = calls.start[current] ?? 0; at <= moment; at++)
      if (call[at] === current) moments[site[at]] = at;
    return moments;
  }

  /** @param {number} moment */
  draw(moment) {
    const { run } = this.context;
    const near = run.siteNear(moment);
    const listed = (near && this.routines.get(routineKey(near))) ?? [];
    const inlined = near?.inlined ? `, inlined ${near.inlined}` : "";
    this.caption.textContent = (near?.routine ?? "") + inlined;

    const lastRuns = this.lastRuns(moment);
    const index = listed.findIndex(({ site }) => site === near);
    drawLongList(this.body, listed.length, index, (i) => {
      const { site, id, address } = listed[i];
      const before = listed[i - 1];
      const skipped = before ? address - before.address - BigInt(before.site.size) : 0;
      const folded = lastRuns[id] >= 0 && this.foldedCalls.get(lastRuns[id]);
      return [
        skipped > 0 && element("div", "gap", `${skipped} bytes that no step ran`),
        this.instruction(site, moment, lastRuns[id]),
        folded && folded.at <= moment && element("div", "folded", styled(folded.text)),
      ].filter((made) => made instanceof Node);
    });
  }

  /**
   * @param {Site} site
   * @param {number} moment
   * @param {number} lastRun
   */
  instruction(site, moment, lastRun) {
    const { run, jump } = this.context;
    const remark = run.text(run.steps.remark[lastRun]);
    const made = row(
      classes({
        instruction: true,
        [bandOf(site.src)]: true,
        current: site === run.siteAt(moment),
        previous: lastRun >= 0 && lastRun === run.previous(moment),
      }),
      site.rip,
      () => jump(seekNext(run, moment, (at) => run.siteAt(at) === site)),
      span("number", site.start ? `+${BigInt(site.rip) - BigInt(site.start)}` : site.rip.slice(-4)),
      span("text", span("assembly", styled(site.assembly)), span("remark", styled(remark))),
    );
    return made;
  }
}
