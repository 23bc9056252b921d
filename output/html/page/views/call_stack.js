// The calls that the thread is inside, outermost first, with their arguments.
/** @import { Context } from "../pane.js" */
/** @import { Run } from "../run.js" */
import { classes, grouped, plain, row, span, styled, within } from "../dom.js";
import { hueOf } from "./hues.js";

/**
 * @param {Run} run
 * @param {number} call
 */
export function describeCall(run, call) {
  const { calls } = run.steps;
  const start = calls.start[call];
  const isSeen = run.steps.call[start] === call;
  return {
    name: run.text(calls.name[call]),
    args: isSeen ? run.text(run.steps.arguments[start]) : "",
  };
}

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
      run.threads.size > 1 ? span("thread", `thread ${run.running.at(moment).value}`) : "",
      ...chain.slice(0, outer).map(crumb),
      left > 0 ? span("more", `${grouped(left)} more`) : "",
      ...chain.slice(outer).slice(-inner).map(crumb),
    );
    this.body.scrollLeft = this.body.scrollWidth;
  }

  /**
   * @param {number} call
   * @param {boolean} current
   */
  crumb(call, current) {
    const { run, jump } = this.context;
    const { name, args } = describeCall(run, call);
    const made = row(
      classes({ call: true, current }),
      String(call),
      () => jump(run.steps.calls.start[call]),
      span("name", name),
      span("arguments", styled(args)),
    );
    made.style.setProperty("--hue", String(hueOf(name)));
    made.title = `${name}${plain(args)}\nGo to its start`;
    return made;
  }
}
