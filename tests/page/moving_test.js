// The ways to get around a trace.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ripwalk } from "./browser.js";
import { openPage } from "./screen.js";

const openCall = () => openPage("run", fixture("walkthroughs/call"));

test("keys and buttons step over, out and by lines, both ways", async () => {
  const screen = await openCall();
  /** @type {[number, string, string, number][]} */
  const cases = [
    [2, "Shift+ArrowRight", "over-forward", 8],
    [8, "Shift+ArrowLeft", "over-back", 2],
    [5, "o", "out-forward", 8],
    [5, "Shift+O", "out-back", 2],
    [3, "l", "line-forward", 5],
    [5, "Shift+L", "line-back", 3],
    [0, "ArrowLeft", "step-back", 0],
    [11, "ArrowRight", "step-forward", 11],
    [4, "Home", "limit-back", 0],
    [4, "End", "limit-forward", 11],
  ];
  for (const [from, key, button, to] of cases) {
    await screen.goTo(from);
    await screen.press(key);
    assert.equal(await screen.step(), to, key);
    await screen.goTo(from);
    await screen.page.click(`#${button}`);
    assert.equal(await screen.step(), to, button);
  }
});

test("the address holds the step, and Back undoes a jump", async () => {
  const screen = await openCall();
  await screen.press("ArrowRight", "ArrowRight");
  await screen.page.waitForURL(/#step=2$/);
  await screen.goTo(7);
  await screen.page.goBack();
  await screen.page.waitForSelector(".timeline[aria-valuenow='2']");
  await screen.page.goForward();
  await screen.page.reload();
  await screen.page.waitForSelector(".timeline[aria-valuenow='7']");
});

test("a register or slot leads to the step that wrote it, by mouse or keyboard", async () => {
  const screen = await openPage("run", fixture("walkthroughs/stack"));
  await screen.goTo(10);
  await screen.pane.locator(screen.slotOf("x")).click();
  assert.equal(await screen.text(".headline .assembly"), "add DWORD PTR [rbp-0x4],0x1");

  await screen.goTo(10);
  await screen.page.focus(".explanation .body");
  await screen.press("Tab", "ArrowDown", "Enter");
  assert.equal(await screen.text(".headline .assembly"), "add eax,0x7");
  assert.equal(await screen.text(":focus .name"), "rax");
});

test("a flag leads to the step that wrote it", async () => {
  const screen = await openPage("run", fixture("walkthroughs/decision"));
  await screen.search("return value + 2");
  await screen.page.click(".flag[data-key=ZF]");
  assert.equal(await screen.text(".headline .assembly"), "cmp DWORD PTR [rbp-0x4],0xa");
  // Arithmetic leaves DF alone, so the library call before it is the last that may have.
  await screen.search("return value + 2");
  await screen.page.click(".flag[data-key=DF]");
  assert.equal(await screen.text(".headline .assembly"), "call atoi@plt");
});

test("the timeline can be clicked, dragged and zoomed", async () => {
  const screen = await openPage("run", fixture("page/frames"), "10");
  await screen.press("End");
  const moments = (await screen.step()) + 1;
  const box = await screen.pane.locator(".timeline").boundingBox();
  assert.ok(box);
  const moveTo = (/** @type {number} */ step) =>
    screen.page.mouse.move(box.x + ((step + 0.5) / moments) * box.width, box.y + 10);
  await moveTo(40);
  await screen.page.mouse.down();
  assert.equal(await screen.step(), 40);
  await moveTo(100);
  await screen.page.mouse.up();
  assert.equal(await screen.step(), 100);

  await screen.press("Home", "+");
  await moveTo(100);
  await screen.page.mouse.down();
  assert.equal(await screen.step(), 50);
});

test("search counts its matches and goes round", async () => {
  const screen = await openCall();
  const status = screen.page.locator("#search-status");
  for (const [step, count] of [
    [6, "1 of 2"],
    [9, "2 of 2"],
    [6, "1 of 2"],
  ]) {
    await screen.search("POP rbp");
    assert.deepEqual([await screen.step(), await status.innerText()], [step, count]);
  }
  await screen.search("no such thing");
  assert.deepEqual([await screen.step(), await status.innerText()], [6, "no match"]);
});

test("an excerpt keeps its step numbers and the chosen syntax", async () => {
  ripwalk("run", "-o", "stack.jsonl", fixture("walkthroughs/stack"));
  const screen = await openPage("show", "stack.jsonl", "--steps", "5..9", "--syntax", "att");
  assert.equal(await screen.step(), 5);
  await screen.goTo(8);
  assert.equal(await screen.text(".headline .assembly"), "add $0x7,%eax");
});

test("all panels fit in 1280x720, light or dark", async () => {
  const screen = await openCall();
  const overflow = await screen.page.$eval("main", (main) => [
    main.scrollWidth - main.clientWidth,
    main.scrollHeight - main.clientHeight,
  ]);
  assert.deepEqual(overflow, [0, 0]);

  const background = () => screen.page.$eval("body", (it) => getComputedStyle(it).background);
  const light = await background();
  await screen.page.emulateMedia({ colorScheme: "dark" });
  await screen.page.waitForSelector("[data-theme=dark]");
  assert.notEqual(await background(), light);
  await screen.press("t");
  assert.equal(await background(), light);
});

test("a long function's other instructions are drawn on request", async () => {
  const screen = await openPage("run", fixture("text/values"));
  const drawn = () => screen.pane.locator(".instruction").count();
  const rest = screen.pane.locator(".instructions .gap.row");
  const all = (await drawn()) + Number((await rest.innerText()).replace(/\D/g, ""));
  await rest.click();
  assert.equal(await drawn(), all);
});

test("search finds a number however it is shown, and a call with its arguments", async () => {
  const screen = await openPage("run", fixture("page/frames"), "5");
  await screen.search("descend(depth=3");
  assert.match(await screen.text(".call.current"), /^descend\(depth=3,/);
  const rsp = await screen.register("rsp");
  const total = await screen.pane.locator(screen.slotOf("total")).first().getAttribute("data-key");

  for (const query of [`0x${rsp.toString(16)}`, await screen.text(".register-rsp .digits")]) {
    await screen.press("Home");
    await screen.search(query);
    assert.equal(await screen.register("rsp"), rsp, query);
  }
  await screen.press("Home");
  await screen.search(String(total));
  assert.match(await screen.page.innerText("#search-status"), /\d of \d/);
  await screen.search("0x2a");
  assert.equal(await screen.text(".register-rdx.changed .value"), "42");
});

test("after a match the keys step, and Enter finds the next", async () => {
  const screen = await openCall();
  await screen.press("/");
  await screen.page.keyboard.insertText("pop rbp");
  await screen.press("Enter", "ArrowRight");
  assert.equal(await screen.step(), 7);
  await screen.press("Enter");
  assert.equal(await screen.step(), 9);
  await screen.press("Shift+Enter", "?");
  assert.equal(await screen.step(), 6);
  assert.match(await screen.page.innerText("#help"), /Esc/);
});

test("what is no step number gets a message, and moves nothing", async () => {
  const screen = await openCall();
  await screen.goTo(5);
  await screen.goTo("abc");
  assert.equal(await screen.step(), 5);
  assert.match(await screen.page.innerText("#step-complaint"), /number of a step/);
  await screen.press("Escape");
  assert.equal(await screen.page.innerText("#step-complaint"), "");
  assert.equal(await screen.page.inputValue("#step"), "5");
});

test("S chooses the slot that was just written", async () => {
  const screen = await openPage("run", fixture("walkthroughs/stack"));
  await screen.goTo(3);
  await screen.press("s");
  assert.equal(await screen.text(":focus .what"), "x (int)");
});

test("closing a frame leaves later calls at its depth open", async () => {
  const screen = await openPage("run", fixture("page/library"));
  await screen.search("throw std::out_of_range");
  await screen.page.click(".frame.innermost .title");
  await screen.press("ArrowRight");
  assert.equal(await screen.pane.locator(".frame.innermost.closed").count(), 1);
  const name = await screen.text(".frame.innermost .title .name");
  await screen.search("letters_in_title(catalogue, 1)");
  await screen.search("throw std::out_of_range");
  assert.equal(await screen.text(".frame.innermost:not(.closed) .title .name"), name);
});

test("the chosen theme outlasts a reload", async () => {
  const { page } = await openCall();
  await page.keyboard.press("t");
  await page.reload();
  await page.waitForSelector("#loading", { state: "detached" });
  assert.equal(await page.getAttribute("html", "data-theme"), "dark");
});
