// Each thread has a lane, and can be followed alone.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { openPage } from "./screen.js";

const turns = fixture("page/turns");

/** @param {import("./screen.js").Screen} screen */
const threadOf = (screen) => screen.text(".call-stack .thread");

test("a click in a lane goes to its thread", async () => {
  const screen = await openPage("run", turns);
  assert.deepEqual(await screen.texts(".lane"), ["thread 1", "thread 2"]);
  for (const [thread, y] of [
    [2, 55],
    [1, 10],
  ]) {
    await screen.page.click(".timeline", { position: { x: 600, y } });
    assert.equal(await threadOf(screen), `thread ${thread}`);
    assert.equal(await screen.text(".lane.current"), `thread ${thread}`);
  }
});

test("a followed thread is stepped through alone, and misses none of its steps", async () => {
  const screen = await openPage("run", turns);
  const end = Number(await screen.pane.locator(".timeline").getAttribute("aria-valuemax"));
  const own = [];
  for (let step = 0; step < end; step++, await screen.press("ArrowRight"))
    if ((await threadOf(screen)) === "thread 2") own.push(step);
  assert.ok(Number(own.at(-1)) - own[0] >= own.length);

  await screen.page.click(".lane >> nth=1");
  assert.equal(await screen.text(".lane[aria-pressed=true]"), "thread 2 followed");
  await screen.press("Home");
  for (const step of own) {
    assert.equal(await screen.step(), step);
    await screen.press("ArrowRight");
  }
  await screen.search("getgid");
  assert.equal(await screen.page.innerText("#search-status"), "no match");
  await screen.press("f", "End");
  assert.equal(await screen.step(), end);
});

test("O and a click on a line stay in the thread", async () => {
  const screen = await openPage("run", fixture("page/twins"));
  await screen.page.click(".lane >> nth=2");
  await screen.press("f");
  for (let click = 0; click < 5; click++) {
    await screen.pane.locator(".line", { hasText: "sched_yield()" }).click();
    assert.equal(await threadOf(screen), "thread 3");
  }
  await screen.press("o", "o", "o");
  assert.equal(await threadOf(screen), "thread 3");
});
