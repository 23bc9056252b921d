// A C++ program's long names can be read on small screens, and in both themes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { findCutOrOverlappingText, findFaintText } from "./legibility.js";
import { openPage } from "./screen.js";

const library = fixture("page/library");
const places = ["emplace_back", "return titles_on_the_shelves", "unwound without", "exited with"];
const tally = fixture("page/tally");
/** @type {[[string, ...string[]], string][]} */
const otherPages = [
  [["run", fixture("page/dangling"), "reuse"], "The cause"],
  [["run", fixture("page/tree")], "return root->right"],
  [["run", fixture("walkthroughs/list")], "return before"],
  [["run", fixture("page/turns")], "getuid"],
  [["diff", "--run", `${tally} ab`, `${tally} xyz`], "return letter"],
];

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

for (const width of [1024, 1180, 1280]) {
  test(`nor at ${width} in a chain, a crash, a tree or two runs`, async () => {
    for (const [words, query] of otherPages) {
      const screen = await openPage(...words);
      await screen.page.setViewportSize({ width, height: 720 });
      await screen.search(query);
      assert.deepEqual(await screen.page.evaluate(findCutOrOverlappingText), [], query);
      await screen.why(".register-rax >> nth=0");
      assert.deepEqual(await screen.page.evaluate(findCutOrOverlappingText), [], query);
    }
  });
}

test("nothing is told only by a tooltip", async () => {
  const screen = await openPage("run", library);
  await screen.search("return titles_on_the_shelves");
  const keys = await screen.page.locator("#help kbd").allTextContents();
  for (const part of await screen.page.locator("[title]:visible").all()) {
    const title = String(await part.getAttribute("title"));
    const key = /([^+(]+)\)$/.exec(title)?.[1];
    if (await part.getAttribute("aria-keyshortcuts")) {
      assert.ok(keys.includes(String(key)) || key === "?", title);
      continue;
    }
    await part.dispatchEvent("contextmenu");
    assert.equal(await screen.text(".why .facts"), title.replaceAll("\n", ". "));
  }
});

test("members, frames and the source line can be told apart", async () => {
  const screen = await openPage("run", library);
  await screen.search("emplace_back");
  await screen.page.click(`${screen.slotOf("shelf_numbers")} + .members .disclosure`);
  assert.equal(new Set(await screen.texts(".member .name")).size, 3);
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
    for (const [words, query] of otherPages) pages.push([words, [query]]);
    for (const [words, queries] of pages) {
      const screen = await openPage(...words);
      await screen.page.emulateMedia({ colorScheme });
      await screen.page.waitForSelector(`[data-theme=${colorScheme}]`);
      for (const query of queries) {
        await screen.search(query);
        assert.deepEqual(await screen.page.evaluate(findFaintText), [], query);
      }
      await screen.why(".register-rax >> nth=0");
      assert.deepEqual(await screen.page.evaluate(findFaintText), []);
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
