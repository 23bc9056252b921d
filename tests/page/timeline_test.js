// The timeline's names, its zooming and its panning.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { openPage } from "./screen.js";

/** @param {import("./screen.js").Screen} screen */
function paintedNames({ page }) {
  return page.evaluate(() => {
    /** @type {string[]} */
    const names = [];
    CanvasRenderingContext2D.prototype.fillText = (/** @type {string} */ name) =>
      void names.push(name);
    document.getElementById("theme")?.click();
    return names;
  });
}

test("a narrow bar gives up a name's qualifiers first", async () => {
  const screen = await openPage("run", fixture("page/library"));
  assert.match((await paintedNames(screen)).join("\n"), /^title_at/m);
});

test("the innermost call is named however deep it is, once it is zoomed in on", async () => {
  const screen = await openPage("run", "--all", "--last", "20000", "--", "ls", "-l", "/usr");
  let deepest = 0;
  for (let step = 1000; step < 20_000; step += 2000) {
    await screen.goTo(step);
    await screen.press(..."+".repeat(12));
    const calls = await screen.texts(".call .name");
    deepest = Math.max(deepest, calls.length);
    assert.ok((await paintedNames(screen)).includes(String(calls.at(-1))), calls.join(" "));
  }
  assert.ok(deepest > 6);
});

test("keys, buttons and the wheel move it sideways", async () => {
  const screen = await openPage("run", fixture("page/tree"));
  const timeline = screen.pane.locator(".timeline");
  const middle = async () => (await timeline.click(), screen.step());
  await screen.press("+", "+", "+");
  const seen = [await middle()];
  await screen.press("]");
  seen.push(await middle());
  await screen.page.click(".pan-forward");
  seen.push(await middle());
  await timeline.dispatchEvent("wheel", { deltaX: 600 });
  seen.push(await middle());
  assert.ok(
    seen.slice(1).every((step, i) => step > seen[i] + 20),
    String(seen),
  );
  await screen.press("[");
  assert.ok((await middle()) < seen[3] - 20);
});
