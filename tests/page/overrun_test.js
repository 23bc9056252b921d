// A buffer that runs over the saved rbp and the return address.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { openPage } from "./screen.js";

/**
 * @param {number} letters
 * @param {string[]} options
 */
function openOverrun(letters, ...options) {
  return openPage("run", ...options, fixture("page/overrun"), "A".repeat(letters));
}

test("the page opens at the crash, which leads to the copy", async () => {
  const screen = await openOverrun(40);
  assert.match(await screen.text(".note-crash"), /died of SIGSEGV/);
  assert.match(await screen.page.innerText("footer"), /signal or crash/);
  assert.equal(await screen.text(`${screen.slotOf("copy")} .value`), `"${"A".repeat(16)}"`);
  assert.equal(
    await screen.text(".innermost .slot-return .cell"),
    "return address overwritten 0x4141414141414141",
  );
  await screen.page.click(".note-crash .lead >> nth=0");
  assert.equal(await screen.text(".headline .assembly"), "call strcpy@plt");
});

test("letters in a return address are not taken for code", async () => {
  const screen = await openOverrun(40, "--libs");
  assert.equal(await screen.text(".innermost .slot-return .label"), "return address overwritten");
});

test("main keeps its name after a return to nowhere", async () => {
  const screen = await openOverrun(28);
  assert.equal(await screen.text(".innermost .title .name"), "main");
  await screen.page.click(".note-crash .lead");
  assert.equal(await screen.text(".headline .assembly"), "call strcpy@plt");
});

test("a damaged rbp is not taken for a stack overflow", async () => {
  const screen = await openOverrun(20);
  assert.match(await screen.text(".note-crash"), /nothing is mapped at 0x\w*41414141/);
  assert.doesNotMatch(await screen.text(".note-crash"), /return address|overflow/);
});

test("a signal's frame is not taken for an overwritten one", async () => {
  const screen = await openPage("run", "--libs", fixture("text/events"));
  await screen.search("void on_signal");
  assert.match(await screen.text(".call.current"), /^on_signal/);
  const closed = screen.pane.locator(".frame.closed .title");
  while ((await closed.count()) > 0) await closed.first().click();
  assert.deepEqual(await screen.texts(".overwritten"), []);
});
