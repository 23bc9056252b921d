// Programs that do more than the tutorial's.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { fixture, ripwalk, scratch } from "./browser.js";
import { openPage } from "./screen.js";

test("markup in source, names, arguments, memory and output stays text", async () => {
  const argument = "</script><!--<script><img/src=x/onerror=alert(3)>";
  const screen = await openPage("run", fixture("page/markup"), argument);
  assert.ok((await screen.page.title()).includes(argument));
  await screen.search("return printf");
  assert.match(await screen.text(".call.current"), /^<\/script><img src=x onerror=alert\(1\)><!--/);
  assert.match(await screen.text(".source"), /<img src=x onerror=alert\(2\)> <script>/);
  assert.equal(await screen.text(`${screen.slotOf("tag")} .value`), '"</script><!--"');
  assert.equal(await screen.text(".output .body"), "Nothing yet.");
  await screen.press("End");
  assert.deepEqual(await screen.texts(".output .body span"), [
    `</script><!-- ${argument}`,
    String.raw`\x1b[31m<b>\xff`,
  ]);
  assert.equal(await screen.page.locator("img").count(), 0);
  assert.equal(await screen.page.locator("script").count(), 2);
  assert.match(await screen.page.innerText("footer"), /memory values and source/);
});

test("a gathered write shows as one piece of output", async () => {
  const screen = await openPage("run", fixture("page/gather"));
  await screen.press("End");
  assert.equal(await screen.text(".output .body"), "in pieces");
});

test("a line is found by a file name that has capitals", async () => {
  const screen = await openPage("run", fixture("page/gather"));
  await screen.search("Gather.c:6");
  assert.match(await screen.text(".line.current"), /writev/);
});

test("the page's own policy refuses markup", async () => {
  const { page } = await openPage("run", fixture("walkthroughs/call"));
  page.removeAllListeners("console");
  const parse = () => document.createRange().createContextualFragment("<b>");
  await assert.rejects(page.evaluate(parse), /TrustedHTML/);
});

test("a write through a pointer shows in the outer frame", async () => {
  const screen = await openPage("run", fixture("page/frames"), "2");
  await screen.search("*total += 35");
  assert.equal(await screen.pane.locator("path.variable").count(), 3);
  assert.equal(await screen.pane.locator("path.link").count(), 3);
  await screen.search("total=42");
  await screen.press("ArrowRight");
  assert.equal(await screen.text(".slot.changed :is(.what, .value)"), "total (int) | 42");
});

test("deep recursion draws the innermost frames, and main's is right on the way back", async () => {
  const screen = await openPage("run", fixture("page/frames"), "3000");
  await screen.search("*total += 35");
  assert.equal((await screen.texts(".frame")).length, 24);
  assert.deepEqual((await screen.texts(`${screen.slotOf("depth")} .value`)).slice(-3), [
    "2",
    "1",
    "0",
  ]);
  assert.equal(await screen.text(".call-stack .more"), "2,978 more");
  await screen.search("return total");
  await screen.press("ArrowLeft");
  assert.equal(await screen.text(".frame.innermost .title .name"), "descend");
  assert.equal(await screen.text(`.frame:not(.innermost) ${screen.slotOf("total")} .value`), "42");
});

test("registers and slots are those that `ripwalk state` gives", async () => {
  ripwalk("run", "-o", "events.jsonl", fixture("text/events"));
  const screen = await openPage("show", "events.jsonl");
  await screen.press("End");
  for (let step = (await screen.step()) - 1; step >= 0; step -= 3) {
    const state = JSON.parse(
      ripwalk("state", "--format", "json", "events.jsonl", `${step}`).stdout,
    );
    await screen.goTo(step);
    for (const text of await screen.texts(".list .register")) {
      const [name, digits] = text.split(" ");
      assert.equal(BigInt(`0x${digits}`), BigInt(state.regs[name]), `${name} at step ${step}`);
    }
    /** @type {{addr: string, size: number, role?: string, value?: string}[]} */
    const slots = state.stack;
    const shown = await screen.pane
      .locator(".slot-variable, .slot-return, .slot-link")
      .evaluateAll((rows) =>
        rows.map((row) => [row.getAttribute("data-key"), row.querySelector(".value")?.textContent]),
      );
    assert.ok(shown.length > 0);
    for (const [address, value] of shown) {
      const slot = slots.find(({ addr, role }) => role && addr === address);
      assert.ok(slot, `${address} at step ${step}`);
      assert.equal(
        value === "?" ? undefined : BigInt.asUintN(8 * slot.size, BigInt(value ?? "")),
        slot.value && BigInt(slot.value),
        `${address} at step ${step}`,
      );
    }
  }
});

test("callbacks, signals and threads", async () => {
  const screen = await openPage("run", fixture("text/events"));
  await screen.search("int order");
  assert.deepEqual(await screen.texts(".call .name"), ["main", "qsort", "order"]);
  await screen.search("void on_signal");
  assert.match(await screen.text(".note-signal"), /gets SIGUSR1/);
  assert.equal(await screen.text(".call.current"), "on_signal(number=10)");
  await screen.search("void* work");
  assert.equal(await screen.text(".call-stack .thread"), "thread 2");
  assert.equal(await screen.arrow("sp"), await screen.register("rsp"));
  await screen.press("End");
  assert.equal(await screen.text(".output .body"), "done");
});

test("a crash ends at the instruction that faulted", async () => {
  const screen = await openPage("run", fixture("text/events"), "crash");
  assert.equal(screen.status, 139);
  await screen.press("End");
  assert.match(await screen.text(".note-crash"), /died of SIGSEGV.*a null pointer/);
  assert.equal(await screen.text(".instruction.current .assembly"), "mov DWORD PTR [rax],0x2a");
  assert.equal(await screen.text(`${screen.slotOf("place")} .value`), "0x0");
});

test("an exec can change the registers' width", async () => {
  const screen = await openPage("run", "/usr/bin/env", fixture("walkthroughs/five32"));
  assert.equal((await screen.texts(".list .register")).length, 16);
  await screen.search("mov ebp,esp");
  assert.equal((await screen.texts(".list .register")).length, 8);
  assert.equal(await screen.arrow("sp"), await screen.register("esp"));
});

test("a stripped program has instructions and a stack, but no source", async () => {
  const screen = await openPage("run", fixture("page/frames_stripped"), "2");
  await screen.search("add");
  assert.ok(await screen.pane.locator(".source").isHidden());
  assert.match(await screen.text(".instruction.current"), /add/);
  assert.equal(await screen.arrow("sp"), await screen.register("rsp"));
});

test("a trace without steps still opens", async () => {
  const screen = await openPage("run", "--function", "store", fixture("text/events"));
  assert.match(await screen.text(".note-end"), /^0 steps/);
});

test("a trace that is too long is refused, with the way out", () => {
  const { status, stderr } = ripwalk("run", "-o", "long.html", fixture("page/frames"), "30000");
  assert.equal(status, 125);
  assert.match(stderr, /at most 500,000 steps.*--function, --max-steps or --last/);
  assert.ok(!existsSync(scratch("long.html")));
});

test("a system call is shown under its own thread, or names it", async () => {
  const screen = await openPage("run", fixture("page/turns"));
  const owners = new Map([
    ["getgid", "thread 1"],
    ["getuid", "thread 2"],
  ]);
  const unlabelled = { getgid: 0, getuid: 0 };
  let labelled = 0;
  for (; !(await screen.text(".note-end")); await screen.press("ArrowRight")) {
    const running = await screen.text(".call-stack .thread");
    for (const note of await screen.texts(".note-call")) {
      const [, label, name] = /^(?:(thread \d): )?system call (\w+)/.exec(note) ?? [];
      if (label) labelled++;
      if (name !== "getgid" && name !== "getuid") continue;
      assert.equal(label ?? running, owners.get(name), note);
      if (!label) unlabelled[name]++;
    }
  }
  assert.deepEqual(unlabelled, { getgid: 3, getuid: 3 });
  assert.ok(labelled > 0);
});

test("a catch says which calls were unwound", async () => {
  const screen = await openPage("run", fixture("page/library"));
  await screen.search("unwound without");
  assert.match(await screen.text(".note-notice"), /title_at_position.* ← .*letters_in_title[^←]*$/);
  assert.deepEqual(await screen.texts(".call .name"), ["main"]);
});

test("a switch of stacks unwinds nothing", async () => {
  const screen = await openPage("run", fixture("page/coroutine"));
  await screen.search("then it jumps out");
  assert.match(await screen.text(".note-call"), /swapcontext/);
  await screen.search("unwound without");
  assert.equal(await screen.page.innerText("#search-status"), "no match");
});
