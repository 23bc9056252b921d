// For two runs: says whether they are in line, and chooses which of them the controls move.
/** @import { Alignment } from "./alignment.js" */
/** @import { Stepper } from "./stepper.js" */
import { within } from "./dom.js";

/**
 * @param {Stepper} stepper
 * @param {Alignment} alignment
 */
export function connectTwoRuns(stepper, alignment) {
  const { panes } = stepper;
  const letterOf = (/** @type {number} */ side) => "AB"[side];
  const draw = () => {
    const moments = stepper.moments();
    const waiting = alignment.waitingSide(moments, 1);
    const isInLine = alignment.areInLine(moments);
    const status = within(document, "#alignment");
    const reason =
      waiting < 0
        ? "each goes its own way"
        : `${letterOf(waiting)} waits for ${letterOf(1 - waiting)}`;
    status.textContent = isInLine ? "In line" : `Apart: ${reason}`;
    status.classList.toggle("apart", !isInLine);

    const active = letterOf(panes.indexOf(stepper.active));
    within(document, "#which").textContent = active;
    within(document, "#search").setAttribute("placeholder", `Search ${active}  /`);
    for (const pane of panes)
      within(pane.root, ".alone").ariaPressed = String(stepper.isAlone && pane === stepper.active);
  };
  stepper.listeners.push(draw);

  panes.forEach((pane, side) => {
    within(pane.root, ".letter").textContent = letterOf(side);
    within(pane.root, ".command").textContent = pane.run.data.command;
    const alone = within(pane.root, ".alone");
    alone.textContent = `Move ${letterOf(side)} alone`;
    alone.setAttribute("aria-keyshortcuts", letterOf(side));
    alone.onclick = () => {
      stepper.isAlone = !stepper.isAlone || stepper.active !== pane;
      stepper.active = pane;
      draw();
    };
  });
  within(document, "#which").onclick = () => {
    stepper.active = panes[1 - panes.indexOf(stepper.active)];
    draw();
  };
  within(document, "#line-up").onclick = () => {
    const moments = stepper.moments();
    const waiting = alignment.waitingSide(moments, 1);
    const side = stepper.isAlone || waiting < 0 ? panes.indexOf(stepper.active) : waiting;
    stepper.isAlone = false;
    stepper.go(alignment.nextPair(side, moments[side]), true);
  };
}
