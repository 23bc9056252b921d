// The names of the timeline's lanes. Choosing one follows that thread alone.
/** @import { Context } from "../pane.js" */
/** @import { TimelineView } from "./timeline.js" */
import { element, span } from "../dom.js";
import { hueOf } from "./hues.js";

/** @param {number} number */
export function threadTag(number) {
  const made = span("thread", `thread ${number}`);
  made.style.setProperty("--hue", String(hueOf(`thread ${number}`)));
  return made;
}

export class ThreadsView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   * @param {{moment: number, isFollowing: boolean}} position
   * @param {TimelineView} timeline
   */
  constructor(root, context, position, timeline) {
    this.context = context;
    this.position = position;
    this.timeline = timeline;
    const numbers = timeline.lanes.length > 1 ? timeline.lanes.map(({ thread }) => thread) : [];
    this.buttons = new Map(
      numbers.map((number) => [
        number,
        element("button", "lane", threadTag(number), span("state")),
      ]),
    );
    for (const [number, button] of this.buttons) button.onclick = () => this.toggle(number);
    root.append(...this.buttons.values());
  }

  /** @param {number} [number] by default the running thread's */
  toggle(number) {
    const { run, jump } = this.context;
    const { moment, isFollowing } = this.position;
    const running = run.threadNumberAt(moment);
    this.position.isFollowing =
      this.buttons.size > 0 && (!isFollowing || (number ?? running) !== running);
    if ((number ?? running) === running) this.context.redraw();
    else jump(run.nearestOf(number ?? running, moment));
  }

  /** @param {number} moment */
  draw(moment) {
    const running = this.context.run.threadNumberAt(moment);
    const followed = this.position.isFollowing ? running : undefined;
    this.timeline.widenLane(followed);
    for (const { thread, height } of this.timeline.lanes) {
      const button = this.buttons.get(thread);
      if (!button?.lastChild) continue;
      button.style.height = `${height}px`;
      button.ariaPressed = String(thread === followed);
      button.classList.toggle("current", thread === running);
      button.lastChild.textContent = thread === followed ? "followed" : "";
    }
  }
}
