// The chain of a value, and the cause of a crash.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ripwalk } from "./browser.js";
import { openPage } from "./screen.js";

test("a null pointer is marked, and one click goes to the step that wrote it", async () => {
  const screen = await openPage("run", fixture("page/dangling"));
  assert.match(await screen.text(".note-crash >> nth=0"), /^account->balance = 0x0 is to blame/);
  assert.equal(await screen.text(".register.blamed .name"), "rax");
  assert.equal(await screen.text(".heap-cell.blamed"), "balance 0x0");
  await screen.page.click(".lead >> nth=0");
  assert.match(await screen.text(".line.current"), /account->balance = NULL/);
  assert.deepEqual(await screen.texts(".blamed"), []);
});

test("a write to a freed block is named as the cause", async () => {
  const screen = await openPage("run", fixture("page/dangling"), "reuse");
  assert.match(
    await screen.text(".note-crash >> nth=0"),
    /a write to a freed block.*freed at dangling\.c:17/,
  );
  await screen.page.click(".lead >> nth=0");
  assert.match(await screen.text(".line.current"), /\*counter = 7/);
  await screen.press("End");
  await screen.page.click(".lead.chain");
  assert.equal(await screen.text(".origin"), "a constant, dangling.c:20");
});

test("a crash inside a library call leads to the argument", async () => {
  const screen = await openPage("run", fixture("page/dangling"), "in", "strlen");
  assert.match(await screen.text(".note-crash >> nth=0"), /^name = 0x0 is to blame/);
  assert.equal(await screen.text(".slot.blamed .sgr33"), "name");
});

test("an overwritten return address is marked", async () => {
  const screen = await openPage("run", fixture("page/overrun"), "A".repeat(40));
  assert.match(await screen.text(".slot.blamed .label"), /^return address/);
});

test("the Why button, and W, show a chain that stays while its steps are visited", async () => {
  const screen = await openPage("run", fixture("walkthroughs/decision"), "12");
  await screen.search("returns 14");
  const step = await screen.step();
  await screen.page.click("#ask");
  await screen.page.click(".register-rax");
  assert.equal(await screen.step(), step);
  assert.match(await screen.text(".why .caption"), /^eax = 14/);
  assert.match(await screen.text(".origin >> nth=0"), /^the result of atoi\("12"\)/);
  await screen.page.click(".why .link >> nth=0");
  assert.equal(await screen.text(".why .link.current .assembly"), "add eax,0x2");
  await screen.page.click(".why .close");
  assert.equal(await screen.pane.locator(".why").isVisible(), false);

  await screen.press("s", "w");
  assert.match(await screen.text(".why .caption"), /^value = 12/);
  assert.ok((await screen.why(".flag >> nth=0")).length > 2);
  assert.match(await screen.text(".why .link .assembly >> nth=0"), /^cmp/);
});

/** @type {[string, string[]][]} */
const traces = [
  ["page/tree_O2", []],
  ["query/origins", []],
  ["values/containers", []],
  ["page/tree", ["--libs"]],
  ["text/events", []],
];
for (const [name, options] of traces) {
  test(`chains have the steps that \`why\` finds: ${name}`, async () => {
    ripwalk("run", ...options, "-o", "t.rip", fixture(name));
    const screen = await openPage("show", "t.rip");
    const end = Number(await screen.pane.locator(".timeline").getAttribute("aria-valuemax"));
    let links = 0;
    for (let sample = 1; sample <= 8; sample++) {
      const step = Math.floor(((sample * 0.618034) % 1) * end);
      await screen.goTo(step);
      for (const register of ["rax", "rbx", "rdx", "rdi"]) {
        const shown = await screen.why(`.register-${register}`);
        const [part] = (await screen.text(".why .caption")).split(" ");
        const answer = ripwalk("why", "--format", "json", "t.rip", String(step), part);
        /** @type {{step?: number, asm?: string, kind: string}[]} */
        const chain = JSON.parse(answer.stdout).chain;
        const steps = chain.filter(
          ({ asm, kind }) => asm && !["argument", "earlier", "kernel"].includes(kind),
        );
        assert.deepEqual(
          new Set(shown),
          new Set(steps.map((link) => link.step)),
          `${step} ${part}`,
        );
        links += shown.length;
      }
    }
    assert.ok(links > 16);
  });
}
