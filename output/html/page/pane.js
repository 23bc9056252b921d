// All the views of one run, and the moment that they show.
/** @import { Run } from "./run.js" */
import { within } from "./dom.js";
import { CallStackView } from "./views/call_stack.js";
import { ExplanationView } from "./views/explanation.js";
import { HeapView } from "./views/heap.js";
import { InstructionsView } from "./views/instructions.js";
import { OutputView } from "./views/output.js";
import { RegistersView } from "./views/registers.js";
import { SourceView } from "./views/source.js";
import { StackView } from "./views/stack.js";
import { ThreadsView } from "./views/threads.js";
import { TimelineView } from "./views/timeline.js";
import { WhyView } from "./views/why.js";

/**
 * What a view is given.
 * @typedef {object} Context
 * @property {Run} run
 * @property {(moment: number) => void} jump goes there, and the browser's Back returns
 * @property {(moment: number) => void} scrub goes there in passing
 * @property {() => void} redraw
 * @property {Set<string>} opened the keys of what the reader has asked to see
 */

export class Pane {
  moment = 0;
  isFollowing = false;

  /**
   * @param {Run} run
   * @param {(pane: Pane, moment: number, isJump: boolean) => void} go
   * @param {() => void} redraw
   */
  constructor(run, go, redraw) {
    const template = /** @type {HTMLTemplateElement} */ (within(document, "#pane"));
    this.root = within(document.importNode(template.content, true), ".pane");
    this.root.classList.toggle("sourceless", run.data.source.length === 0);
    const hasHeap = run.steps.heap.blocks.length > 0;
    this.root.classList.toggle("with-heap", hasHeap);
    within(document, "main").append(this.root);
    this.run = run;

    /** @type {Context} */
    const context = {
      run,
      jump: (moment) => go(this, moment, true),
      scrub: (moment) => go(this, moment, false),
      redraw,
      opened: new Set(),
    };
    const part = (/** @type {string} */ name) => within(this.root, `.${name}`);
    this.timeline = new TimelineView(part("time"), context);
    this.output = new OutputView(part("output"), context);
    this.stack = new StackView(part("stack"), context);
    this.threads = new ThreadsView(part("threads"), context, this, this.timeline);
    this.why = new WhyView(part("why"), context);
    this.views = [
      this.threads,
      this.why,
      this.timeline,
      new CallStackView(part("call-stack"), context),
      new RegistersView(part("registers"), context),
      new ExplanationView(part("explanation"), context, this.why),
      this.output,
      new SourceView(part("source"), context),
      new InstructionsView(part("instructions"), context),
      this.stack,
      ...(hasHeap ? [new HeapView(part("heap"), context, this.stack)] : []),
    ];
  }

  /** @param {number} moment */
  show(moment) {
    this.moment = moment;
    const focused = document.activeElement;
    const panel = focused?.closest("[tabindex='0']");
    for (const view of this.views) view.draw(moment);
    if (!(focused instanceof HTMLElement && panel instanceof HTMLElement) || focused.isConnected)
      return;
    const rows = [...panel.querySelectorAll("button")];
    const successor = rows.find((each) => each.dataset.key === focused.dataset.key);
    (successor ?? panel).focus({ preventScroll: true });
  }
}
