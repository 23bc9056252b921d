// The current function's instructions that ran, each with what it last did in this call.
/** @import { Note, Site } from "../data.js" */
/** @import { Context } from "../pane.js" */
import { classes, element, nearby, plain, reveal, row, span, styled, within } from "../dom.js";
import { seekAround } from "../moves.js";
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
    /** @type {Map<string, {site: Site, address: bigint}[]>} */
    this.routines = new Map();
    for (const site of context.run.data.sites) {
      if (!this.routines.has(routineKey(site))) this.routines.set(routineKey(site), []);
      this.routines.get(routineKey(site))?.push({ site, address: BigInt(site.rip) });
    }
    for (const listed of this.routines.values())
      listed.sort((one, other) => Number(one.address - other.address));
    /** @type {Map<number, Note>} The last folded call of each step that made one. */
    this.foldedCalls = new Map();
    for (const note of context.run.steps.notes)
      if (note.kind === "call") this.foldedCalls.set(note.after, note);
  }

  /**
   * For each site, the moment at which this call last ran it.
   * @param {number} moment
   */
  lastRuns(moment) {
    const { run } = this.context;
    const { call, calls, site } = run.steps;
    const current = run.callAt(moment);
    const moments = new Int32Array(run.data.sites.length).fill(-1);
    for (let at = calls.start[current] ?? 0; at <= moment; at++)
      if (call[at] === current) moments[site[at]] = at;
    return new Map(run.data.sites.flatMap((it, i) => (moments[i] < 0 ? [] : [[it, moments[i]]])));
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
    const rows = nearby(listed, index).flatMap(({ site, address }, i, shown) => {
      const before = shown[i - 1];
      const skipped = before ? address - before.address - BigInt(before.site.size) : 0;
      const folded = this.foldedCalls.get(lastRuns.get(site) ?? NaN);
      return [
        skipped > 0 && element("div", "gap", `${skipped} bytes that no step ran`),
        this.instruction(site, moment, lastRuns.get(site)),
        folded && folded.at <= moment && element("div", "folded", styled(folded.text)),
      ].filter((made) => made instanceof Node);
    });
    this.body.replaceChildren(...rows);
    reveal(this.body, this.body.querySelector(".current") ?? this.body.querySelector(".previous"));
  }

  /**
   * @param {Site} site
   * @param {number} moment
   * @param {number | undefined} lastRun
   */
  instruction(site, moment, lastRun) {
    const { run, jump } = this.context;
    const remark = run.text(run.steps.remark[lastRun ?? -1]);
    const made = row(
      classes({
        instruction: true,
        [bandOf(site.src)]: true,
        current: site === run.siteAt(moment),
        previous: lastRun === run.previous(moment),
      }),
      site.rip,
      () => jump(seekAround(run, moment, 1, (at) => run.siteAt(at) === site)),
      span("number", site.start ? `+${BigInt(site.rip) - BigInt(site.start)}` : site.rip.slice(-4)),
      span("assembly", styled(site.assembly)),
      span("remark", styled(remark)),
    );
    made.title = `${site.rip}  ${plain(site.assembly)}\n${plain(remark)}`;
    return made;
  }
}
