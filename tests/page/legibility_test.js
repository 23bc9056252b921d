// A C++ program's long names can be read on small screens, and in both themes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { findCutOrOverlappingText, findFaintText } from "./legibility.js";
import { openPage } from "./screen.js";

const library = fixture("page/library");
const places = ["emplace_back", "return titles_on_the_shelves", "unwound without", "exited with"];

for (const [width, height] of [
  [1024, 768],
  [1180, 820],
  [1280, 720],
]) {
  test(`no text is cut off or overlaps at ${width}x${height}`, async () => {
    const screen = await openPage("run", library);
    await screen.page.setViewportSize({ width, height });
    await screen.page.emulateMedia({ reducedMotion: "reduce" });
    for (const place of places) {
      await screen.search(place);
      assert.deepEqual(await screen.page.evaluate(findCutOrOverlappingText), [], place);
      for (const [part, panel] of [
        [".flags", ".registers"],
        [".call >> nth=0", ".call-stack"],
      ]) {
        const inner = await screen.pane.locator(part).boundingBox();
        const outer = await screen.pane.locator(panel).boundingBox();
        assert.ok(inner && outer);
        assert.ok(inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height, part);
      }
    }
  });
}

test("members, frames and the source line can be told apart", async () => {
  const screen = await openPage("run", library);
  await screen.search("emplace_back");
  const members = (await screen.texts(".what")).filter((text) => text.startsWith("shelf_numbers"));
  assert.equal(new Set(members).size, 3);
  await screen.search("return titles_on_the_shelves");
  assert.match(await screen.text(".innermost .title .name"), /title_at_position$/);
  assert.match(await screen.text(".source .caption"), /^library\.cpp:\d+$/);
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`all text has a contrast of 4.5:1 in the ${colorScheme} theme`, async () => {
    const decision = fixture("walkthroughs/decision");
    /** @type {[[string, ...string[]], string[]][]} */
    const pages = [
      [["run", library], places],
      [["run", fixture("page/overrun"), "A".repeat(40)], ["return address was"]],
      [["diff", "--run", `${decision} 12`, `${decision} 8`], ["return value"]],
    ];
    for (const [words, queries] of pages) {
      const screen = await openPage(...words);
      await screen.page.emulateMedia({ colorScheme });
      await screen.page.waitForSelector(`[data-theme=${colorScheme}]`);
      for (const query of queries) {
        await screen.search(query);
        assert.deepEqual(await screen.page.evaluate(findFaintText), [], query);
      }
    }
  });
}

test("the checks find text that is cut off, overlaps or is faint", async () => {
  const { page } = await openPage("run", fixture("walkthroughs/call"));
  await page.$eval(
    ".source .caption",
    ({ style }) => (style.cssText = "width: 9px; overflow: hidden; white-space: pre"),
  );
  await page.$eval(
    ".stack .caption",
    ({ style }) => (style.cssText = "margin-left: -40px; opacity: 0.5"),
  );
  const faults = (await page.evaluate(findCutOrOverlappingText)).join("\n");
  assert.match(faults, /cut off: \S+:\d+/);
  assert.match(faults, /overlap: Stack \| grows down/);
  assert.match((await page.evaluate(findFaintText)).join("\n"), /grows down/);
});

test("a narrow bar of the timeline gives up a name's qualifiers first", async () => {
  const { page } = await openPage("run", library);
  const painted = await page.evaluate(() => {
    /** @type {string[]} */
    const names = [];
    CanvasRenderingContext2D.prototype.fillText = (/** @type {string} */ name) =>
      void names.push(name);
    document.getElementById("theme")?.click();
    return names;
  });
  assert.match(painted.join("\n"), /^title_at/m);
});
