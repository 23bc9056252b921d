// The calls that the thread is inside, outermost first, with their arguments.
/** @import { Context } from "../pane.js" */
import { classes, grouped, row, span, styled, within } from "../dom.js";
import { hueOf } from "./hues.js";
import { threadTag } from "./threads.js";

export class CallStackView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.context = context;
    this.body = within(root, ".body");
  }

  /** @param {number} moment */
  draw(moment) {
    const { run } = this.context;
    /** @type {number[]} */
    const chain = [];
    for (let call = run.callAt(moment); call >= 0; call = run.steps.calls.parent[call])
      chain.push(call);
    chain.reverse();

    const [outer, inner] = [2, 22];
    const left = chain.length - outer - inner;
    const crumb = (/** @type {number} */ call) => this.crumb(call, call === chain.at(-1));
    this.body.replaceChildren(
      run.threads.size > 1 ? threadTag(run.threadNumberAt(moment)) : "",
      ...chain.slice(0, outer).map(crumb),
      left > 0 ? span("more", `${grouped(left)} more`) : "",
      ...chain.slice(outer).slice(-inner).map(crumb),
    );
    this.body.scrollTop = this.body.scrollHeight;
  }

  /**
   * @param {number} call
   * @param {boolean} current
   */
  crumb(call, current) {
    const { run, jump } = this.context;
    const { name, args } = run.describeCall(call);
    const made = row(
      classes({ call: true, current }),
      String(call),
      () => jump(run.steps.calls.start[call]),
      span("name", name),
      span("arguments", styled(args)),
    );
    made.style.setProperty("--hue", String(hueOf(name)));
    return made;
  }
}
