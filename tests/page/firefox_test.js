// A short pass over the whole page in Firefox.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, launchFirefox } from "./browser.js";
import { findCutOrOverlappingText } from "./legibility.js";
import { openPage, useBrowser } from "./screen.js";

useBrowser(await launchFirefox());

test("stepping, searching, the heap and a chain", async () => {
  const screen = await openPage("run", fixture("walkthroughs/list"));
  await screen.press("ArrowRight", "ArrowRight");
  assert.equal(await screen.step(), 2);
  await screen.search("return before");
  assert.equal(await screen.text(".block.freed .title"), "16-byte Node");
  assert.equal(await screen.pane.locator("path[data-arrow]").count(), 2);
  assert.deepEqual(await screen.page.evaluate(findCutOrOverlappingText), []);
  await screen.press("w");
  await screen.page.click(screen.slotOf("before"));
  assert.match(await screen.text(".why .caption"), /^before = 6/);
});

test("a crash leads to its cause", async () => {
  const screen = await openPage("run", fixture("page/dangling"), "reuse");
  await screen.page.click(".lead >> nth=0");
  assert.match(await screen.text(".line.current"), /\*counter = 7/);
});

test("two runs line up", async () => {
  const words = fixture("page/words");
  const screen = await openPage("diff", "--run", `${words} a`, `${words} abc`);
  await screen.press("ArrowRight");
  assert.equal(await screen.page.innerText("#alignment"), "Apart: A waits for B");
  await screen.press("m");
  assert.equal(await screen.page.innerText("#alignment"), "In line");
});
