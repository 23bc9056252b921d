// The toolbar and the keys.
/** @import { Stepper } from "./stepper.js" */
import { grouped, within } from "./dom.js";
import { matcherOf, moves, seekAround } from "./moves.js";
import { parseStep } from "./stepper.js";

/** @param {Stepper} stepper */
export function connectControls(stepper) {
  for (const [name, move] of Object.entries(moves)) {
    within(document, `#${name}-forward`).onclick = () => stepper.move(move, 1);
    within(document, `#${name}-back`).onclick = () => stepper.move(move, -1);
  }
  const help = /** @type {HTMLDialogElement} */ (within(document, "#help"));
  within(document, "#show-help").onclick = () => help.showModal();
  connectStepField(stepper);
  connectSearch(stepper);
  addEventListener("keydown", (event) => {
    if (!help.open && pressKey(event, stepper)) event.preventDefault();
  });
}

/** @param {Stepper} stepper */
function connectStepField(stepper) {
  const field = /** @type {HTMLInputElement} */ (within(document, "#step"));
  stepper.listeners.push(() => {
    const { run, moment } = stepper.active;
    field.value = grouped(run.stepAt(moment));
    within(document, "#step-count").textContent = `of ${grouped(run.stepAt(run.end))}`;
  });
  field.onfocus = () => field.select();
  field.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    stepper.goIn(stepper.active, stepper.active.run.momentOf(parseStep(field.value)), true);
    field.blur();
  };
}

/** @param {Stepper} stepper */
function connectSearch(stepper) {
  const field = /** @type {HTMLInputElement} */ (within(document, "#search"));
  const status = within(document, "#search-status");
  field.onfocus = () => field.select();
  field.oninput = () => {
    status.textContent = "";
    for (const pane of stepper.panes) pane.timeline.mark("found", []);
  };
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || !field.value.trim()) return;
    const pane = stepper.active;
    const matches = matcherOf(pane.run, field.value);
    const found = [];
    for (let at = 0; at <= pane.run.end; at++) if (matches(at)) found.push(at);
    pane.timeline.mark("found", found);
    const next = seekAround(pane.run, pane.moment, event.shiftKey ? -1 : 1, matches);
    status.textContent =
      next < 0 ? "no match" : `${grouped(found.indexOf(next) + 1)} of ${grouped(found.length)}`;
    if (next >= 0) stepper.goIn(pane, next, true);
  };
}

/**
 * Each control names its key in its markup. False if the key is left to the browser.
 * @param {KeyboardEvent} event
 * @param {Stepper} stepper
 */
function pressKey(event, stepper) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (target instanceof HTMLInputElement) {
    if (key === "Escape") target.blur();
    return false;
  }
  if (key === "ArrowUp" || key === "ArrowDown") return focusRow(key === "ArrowUp" ? -1 : 1);
  if (key === "+" || key === "=" || key === "-") {
    for (const { timeline, moment } of stepper.panes) timeline.zoom(key === "-" ? 2 : 0.5, moment);
    return true;
  }
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  const name = (event.shiftKey && !isSymbol ? `shift+${key}` : key).toLowerCase();
  for (const control of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (!(control instanceof HTMLElement) || control.ariaKeyShortcuts?.toLowerCase() !== name)
      continue;
    if (control instanceof HTMLInputElement) control.focus();
    else control.click();
    return true;
  }
  return false;
}

/**
 * Moves among the rows of the panel that has the focus, starting at its current one.
 * @param {number} direction
 */
function focusRow(direction) {
  const panel = document.activeElement?.closest("[tabindex='0']");
  const rows = [...(panel?.querySelectorAll("button") ?? [])];
  const index = rows.findIndex((each) => each === document.activeElement);
  const first = rows.find((each) => each.matches(".current")) ?? rows[0];
  (index < 0 ? first : rows[index + direction])?.focus();
  return rows.length > 0;
}
