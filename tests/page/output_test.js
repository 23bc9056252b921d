// The panel of what the program printed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { openPage } from "./screen.js";

/**
 * The page of a program that prints numbered lines, at its end, and those lines.
 * @param {number} count
 * @param {string} text
 */
async function recite(count, text) {
  const screen = await openPage("run", fixture("page/recite"), String(count), text);
  await screen.press("End");
  const printed = Array.from({ length: count }, (_, i) => `<${i + 1}> ${text}\n`).join("");
  const shown = async () => (await screen.pane.locator(".output .out").allTextContents()).join("");
  return { screen, printed, shown };
}

test("16 KB are shown whole, in a panel that can be enlarged", async () => {
  const { screen, printed, shown } = await recite(160, "x".repeat(94));
  assert.equal(await shown(), printed);
  await screen.page.click(".enlarge");
  const box = await screen.pane.locator(".output .body").boundingBox();
  assert.ok(box && box.height > 400);
});

test("more is shown on request, and a match is scrolled into view", async () => {
  const { screen, printed, shown } = await recite(600, "x".repeat(94));
  await screen.page.click(".output .gap");
  assert.equal(await shown(), printed);
  await screen.search("<7> x");
  const mark = await screen.pane.locator("mark:text-is('<7> x')").boundingBox();
  const box = await screen.pane.locator(".output .body").boundingBox();
  assert.ok(mark && box && mark.y >= box.y && mark.y + mark.height <= box.y + box.height);
});

test("Persian keeps its non-joiners, and no character is split between two writes", async () => {
  const { printed, shown } = await recite(150, "می\u200cخواهم".repeat(9));
  assert.equal(await shown(), printed);
});

test("a non-joiner that could hide in ASCII is spelled out", async () => {
  const { shown } = await recite(1, "a\u200cb");
  assert.equal(await shown(), "<1> a\\u200cb\n");
});

test("text waits in the buffer until that is written, whatever overtakes it", async () => {
  const screen = await openPage("run", fixture("page/buffered"));
  await screen.search("fflush(stdout)");
  assert.deepEqual(await screen.texts(".output :is(.out, .error)"), ["overtakes", "aside!"]);
  assert.match(
    await screen.text(".output .held"),
    /^puts\("one"\); fprintf\(\S+, "%d\\n", 2\); fwrite\("three\\n", 1, 6, \S+\)$/,
  );
  await screen.press("End");
  assert.equal(await screen.text(".output .body"), "overtakes aside! one 2 three");
});

test("what cout holds back is listed", async () => {
  const screen = await openPage("run", fixture("page/library"));
  await screen.press("End");
  assert.equal(await screen.text(".output .held"), 'cout << "letters: "; cout << 11');
});
