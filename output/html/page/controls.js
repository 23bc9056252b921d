// The toolbar and the keys.
/** @import { Stepper } from "./stepper.js" */
import { grouped, within } from "./dom.js";
import { moves } from "./moves.js";
import { connectSearch } from "./search.js";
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
  const complaint = within(document, "#step-complaint");
  const showStep = () => {
    const { run, moment } = stepper.active;
    field.value = grouped(run.stepAt(moment));
    within(document, "#step-count").textContent = `of ${grouped(run.stepAt(run.end))}`;
    complaint.textContent = "";
  };
  stepper.listeners.push(showStep);
  field.onblur = showStep;
  field.onfocus = () => field.select();
  field.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    const step = parseStep(field.value);
    if (step === undefined) {
      complaint.textContent = 'Give the number of a step, or "end".';
      return field.select();
    }
    stepper.goIn(stepper.active, stepper.active.run.momentOf(step), true);
    field.blur();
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
  if (key.toLowerCase() === "s") {
    stepper.active.stack.focus();
    return true;
  }
  if (key.toLowerCase() === "f") {
    for (const { threads } of stepper.panes) threads.toggle();
    return true;
  }
  if (key === "[" || key === "]") {
    for (const { timeline } of stepper.panes) timeline.pan(key === "[" ? -0.5 : 0.5);
    return true;
  }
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
