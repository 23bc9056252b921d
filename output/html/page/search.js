// Finds the moments that show some text or number, and goes from one to the next.
/** @import { Slot } from "./data.js" */
/** @import { Run } from "./run.js" */
/** @import { Stepper } from "./stepper.js" */
import { grouped, plain, within } from "./dom.js";
import { seekAround } from "./moves.js";

/**
 * "0x78" for that and for a register's digits, "0000000000000078"; else undefined.
 * @param {string} query in lower case
 */
function hexIn(query) {
  const digits = /^(?:0x|(?=.{8}))([0-9a-f]+)$/.exec(query)?.[1];
  return digits && `0x${BigInt(`0x${digits}`).toString(16)}`;
}

/**
 * The moments at which a register gets a number, or a slot that has it as its address or value
 * appears or changes. The text of the steps doesn't do, since it spells numbers in many ways.
 * @param {Run} run
 * @param {string} hex
 */
function momentsWithNumber(run, hex) {
  const spellings = [hex, String(BigInt(hex))];
  const isInSlot = (/** @type {Slot} */ { address, value }) =>
    address === hex || spellings.includes(value.split(" ")[0]);
  // Most values recur, so each is parsed once.
  const verdicts = new Int8Array(run.pool.length);
  const holds = (/** @type {number} */ ref, /** @type {(value: any) => boolean} */ test) =>
    ref !== 0 && (verdicts[ref] ||= test(run.value(ref)) ? 1 : -1) > 0;

  const moments = new Set();
  for (const [number, { registers, frames }] of run.threads) {
    for (const { track } of registers)
      for (const { since, value } of track)
        if (holds(value, ({ bits }) => bits === hex)) moments.add(run.nextOf(number, since));
    for (const track of frames) {
      /** @type {number[]} */
      let before = [];
      for (const { since, value } of track) {
        /** @type {number[]} */
        const slots = run.value(value)?.slots ?? [];
        if (slots.some((ref) => holds(ref, isInSlot) && !before.includes(ref))) moments.add(since);
        before = slots;
      }
    }
  }
  return moments;
}

/**
 * Tells which moments mention some text. A function is found where it starts, and a source line
 * where it is entered.
 * @param {Run} run
 * @param {string} query
 * @returns {(moment: number) => boolean}
 */
function matcherOf(run, query) {
  const squeeze = (/** @type {string} */ text) => text.toLowerCase().replace(/\s+/g, " ");
  const wanted = squeeze(query.trim());
  const hex = hexIn(wanted);
  const has = (text = "") => squeeze(plain(text)).includes(wanted);
  const { site, remark, notes, output, held, call, calls } = run.steps;

  const lines = new Set(run.data.source.filter((line) => has(line.text)).map((line) => line.src));
  const inCode = run.data.sites.map((each) => has(each.assembly) || each.rip === hex);
  const inLine = run.data.sites.map(
    ({ src = "" }) => lines.has(src) || squeeze(src).endsWith(wanted),
  );
  const inName = run.data.sites.map((each) => has(each.routine));
  const hasCall = (/** @type {number} */ index) => {
    const { name, args } = run.describeCall(index);
    return has(name + args);
  };
  const moments = hex ? momentsWithNumber(run, hex) : new Set();
  for (const { at, text } of [...notes, ...output, ...held]) if (has(text)) moments.add(at);
  const inRemark = new Int8Array(run.pool.length);
  const hasRemark = (ref = 0) => (inRemark[ref] ||= has(run.text(ref)) ? 1 : -1) > 0;

  return (at) =>
    inCode[site[at]] ||
    (inLine[site[at]] && run.entersLine(at)) ||
    (calls.start[call[at]] === at && (inName[site[at]] || hasCall(call[at]))) ||
    moments.has(at) ||
    hasRemark(remark[at]);
}

/** @param {Stepper} stepper */
export function connectSearch(stepper) {
  const field = /** @type {HTMLInputElement} */ (within(document, "#search"));
  const status = within(document, "#search-status");
  field.onfocus = () => field.select();
  field.oninput = () => {
    status.textContent = "";
    for (const pane of stepper.panes) pane.timeline.mark("found", []);
  };
  // A match gives the keys back to the page, where Enter goes on searching.
  addEventListener("keydown", ({ key, shiftKey, target }) => {
    if (key !== "Enter" || !field.value.trim() || (target !== field && target !== document.body))
      return;
    const pane = stepper.active;
    const mentions = matcherOf(pane.run, field.value);
    const thread = pane.run.threadNumberAt(pane.moment);
    const matches = (/** @type {number} */ at) =>
      mentions(at) && (!pane.isFollowing || pane.run.threadNumberAt(at) === thread);
    const found = [];
    for (let at = 0; at <= pane.run.end; at++) if (matches(at)) found.push(at);
    pane.timeline.mark("found", found);
    const next = seekAround(pane.run, pane.moment, shiftKey ? -1 : 1, matches);
    status.textContent =
      next < 0 ? "no match" : `${grouped(found.indexOf(next) + 1)} of ${grouped(found.length)}`;
    if (next < 0) return;
    stepper.goIn(pane, next, true);
    pane.output.pointOut(field.value);
    field.blur();
  });
}
