// The picture of the heap.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ripwalk } from "./browser.js";
import { openPage } from "./screen.js";

/**
 * @param {import("./screen.js").Screen} screen
 * @param {string} text
 */
async function centreOf(screen, text) {
  const box = await screen.block(text).boundingBox();
  assert.ok(box, text);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * For each arrow, the text of the rows or blocks that its two ends touch.
 * @param {import("./screen.js").Screen} screen
 */
function arrowsOf({ page }) {
  return page.$$eval("path[data-arrow]", (paths) =>
    paths.map((path) => {
      const curve = /** @type {SVGPathElement} */ (path);
      const { left = 0, top = 0 } = curve.ownerSVGElement?.getBoundingClientRect() ?? {};
      const touched = (/** @type {DOMPoint} */ { x, y }, /** @type {string} */ kind) =>
        [...document.querySelectorAll(kind)].find((part) => {
          const box = part.getBoundingClientRect();
          const [across, down] = [x + left - box.left, y + top - box.top];
          const margin = kind === ".block" ? 7 : 1;
          return Math.min(across, down, box.width - across, box.height - down) >= -margin;
        });
      const from = touched(curve.getPointAtLength(0), ".slot, .heap-cell");
      const to = touched(curve.getPointAtLength(curve.getTotalLength()), ".block");
      const value = to?.querySelector(".heap-cell .value, .fate");
      return `${from?.querySelector(".sgr33, .name")?.textContent} → ${value?.textContent}`;
    }),
  );
}

test("a list is a column, with arrows from the variable and along it", async () => {
  const screen = await openPage("run", fixture("walkthroughs/list"));
  await screen.search("int before");
  assert.deepEqual(await screen.texts(".block .title"), Array(3).fill("16-byte Node"));
  assert.deepEqual((await arrowsOf(screen)).sort(), ["list → 1", "next → 2", "next → 3"]);

  // It stays in one piece while a variable walks along it.
  await screen.search("total: 1 → 3");
  assert.equal(await screen.block("value 2").locator(".names").innerText(), "n");
  const [one, two, three] = await Promise.all([1, 2, 3].map((n) => centreOf(screen, `value ${n}`)));
  assert.ok(one.y < two.y && two.y < three.y);
  assert.ok(Math.abs(one.x - three.x) < 20);
});

test("a block appears when it is allocated, and gets its type and its fields", async () => {
  const screen = await openPage("run", fixture("walkthroughs/list"));
  await screen.search("malloc(16)");
  assert.equal(await screen.text(".block.new .title"), "16-byte block");
  await screen.press("ArrowRight");
  assert.equal(await screen.text(".block"), "16-byte Node node value not set next not set");
  await screen.search("node->next = head");
  assert.equal(await screen.text(".heap-cell.changed"), "value 3");
  await screen.page.click(".heap-cell.changed");
  assert.match(await screen.text(".line.current"), /node->value = value/);
  await screen.page.click(".block .title");
  assert.equal(await screen.text(".headline .assembly"), "call malloc@plt");
});

test("a freed block and the pointer to it are marked", async () => {
  const screen = await openPage("run", fixture("walkthroughs/list"));
  await screen.search("int second");
  assert.equal(await screen.text(".block.freed"), "16-byte Node freed at list.c:24 in main");
  assert.equal(await screen.text(".heap-cell.dangling .name"), "next");
  assert.equal(await screen.pane.locator("path.dangling").count(), 1);
  await screen.page.click(".fate");
  assert.equal(await screen.text(".headline .assembly"), "call free@plt");
  assert.deepEqual(await screen.texts(".freed, .heap-cell.dangling"), []);
});

test("a pointer still dangles when its memory has been given out again", async () => {
  const screen = await openPage("run", fixture("page/tree"));
  await screen.search("return stale");
  assert.equal(await screen.text(".slot.dangling .sgr33"), "stale");
  assert.equal(await screen.text(".block:not(.freed)"), "8-byte long int fresh 5");
});

for (const name of ["tree", "tree_O2"]) {
  test(`a tree has each child below its parent and to its own side: ${name}`, async () => {
    const screen = await openPage("run", fixture(`page/${name}`));
    await screen.search("return root->right");
    assert.equal(await screen.block("key 40").locator(".names").innerText(), "root");
    for (const [parent, child] of [
      [40, 20],
      [40, 60],
      [20, 10],
      [20, 30],
      [60, 70],
    ]) {
      const [above, below] = await Promise.all(
        [parent, child].map((key) => centreOf(screen, `key ${key}`)),
      );
      assert.ok(below.y > above.y + 40, `${child}`);
      assert.equal(Math.sign(below.x - above.x), Math.sign(child - parent), `${child}`);
      assert.ok(
        (await arrowsOf(screen)).includes(`${child < parent ? "left" : "right"} → ${child}`),
      );
    }
  });
}

test("a global reaches a doubly linked list, whose strings lie beside it", async () => {
  const screen = await openPage("run", fixture("page/tree"));
  await screen.search("return sum");
  const [head, name] = [await centreOf(screen, "guests"), await centreOf(screen, '"Edsger"')];
  assert.ok(name.x > head.x + 80 && Math.abs(name.y - head.y) < 40);
  assert.equal((await arrowsOf(screen)).filter((text) => text.startsWith("previous")).length, 2);
});

test("realloc keeps an array's contents", async () => {
  const screen = await openPage("run", fixture("page/tree"));
  await screen.search("return squares");
  assert.deepEqual((await screen.texts(".heap-cell")).slice(0, 3), ["[0] 0", "[1] 1", "[2] 4"]);
});

test("a vector and a string show their contents, and their members on request", async () => {
  const screen = await openPage("run", fixture("values/containers"));
  const shown = (/** @type {string} */ name) => screen.text(`${screen.slotOf(name)} .value`);
  await screen.search("std::sort(numbers");
  assert.equal(await shown("numbers"), "{30, 20, 10}");
  await screen.search("probe(numbers, title");
  assert.equal(await shown("numbers"), "{10, 20, 30}");
  assert.equal(await shown("title"), '"a title too long to be kept inside"');
  assert.equal(await screen.block("side 3").locator(".names").innerText(), "shape");
  assert.deepEqual(await screen.texts(".member"), []);
  await screen.page.click(`${screen.slotOf("title")} + .members .disclosure`);
  assert.ok((await screen.texts(".member")).includes("_M_string_length 34"));
});

test("a long list is cut, and more of it comes on request", async () => {
  const screen = await openPage("run", fixture("walkthroughs/orders"));
  const count = await screen.pane.locator(".block").count();
  assert.ok(count > 20 && count < 50);
  assert.match(await screen.text(".block.blamed"), /best freed at orders\.c:24/);
  await screen.page.click(".disclosure.more");
  assert.ok((await screen.pane.locator(".block").count()) > count + 20);
});

test("its blocks and their numbers are those that `state` draws", async () => {
  ripwalk("run", "-o", "tree.rip", fixture("page/tree"));
  const screen = await openPage("show", "tree.rip");
  let compared = 0;
  for (let step = 60; step < 370; step += 31) {
    await screen.goTo(step);
    const { stdout } = ripwalk("state", "tree.rip", String(step));
    const keys = [...stdout.matchAll(/(\d+) │ {2}key/g)].map((match) => `key ${match[1]}`);
    const drawn = (await screen.texts(".heap-cell")).filter((text) => text.startsWith("key"));
    // `state` also follows what earlier calls have left in a variable.
    assert.deepEqual(
      drawn.filter((key) => !keys.includes(key)),
      [],
      `step ${step}`,
    );
    compared += drawn.length;
  }
  assert.ok(compared > 20);
});
