// The tutorial's programs, stepped through on the page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "./browser.js";
import { openPage } from "./screen.js";

test("a call pushes a return address, and the callee links its frame to main's", async () => {
  const screen = await openPage("run", fixture("walkthroughs/call"));
  const pointers = async () => [await screen.register("rsp"), await screen.register("rbp")];
  const callersRbp = await screen.register("rbp");

  await screen.press("ArrowRight", "ArrowRight");
  const S = await screen.register("rsp");
  assert.deepEqual(await pointers(), [S, S]);
  assert.equal(await screen.text(".explanation .caption"), "rip = 0x401115");
  assert.equal(await screen.text(".line.current"), "4 return return_zero();");
  assert.deepEqual(await screen.texts(".field .bytes"), ["e8", "ec ff ff ff"]);
  assert.match(await screen.text(".field-displacement"), /0x40111a - 0x14 = 0x401106/);

  await screen.press("ArrowRight");
  assert.deepEqual(await pointers(), [S - 8n, S]);
  assert.deepEqual([await screen.arrow("sp"), await screen.arrow("bp")], [S - 8n, S]);
  assert.match(await screen.text(".slot.changed"), /return address → main\+9 \(code\) 0x40111a$/);
  assert.deepEqual(await screen.texts(".call"), ["main()", "return_zero()"]);

  await screen.press("ArrowRight", "ArrowRight");
  assert.deepEqual(await pointers(), [S - 16n, S - 16n]);
  assert.equal(BigInt(await screen.text(`${screen.slotAt(S - 16n)} .value`)), S);
  const link = await screen.pane.locator("path.link").getAttribute("data-link");
  assert.deepEqual(link?.split(" ").map(BigInt), [S - 16n, S]);

  await screen.press("ArrowRight");
  assert.equal(await screen.register("rax"), 0n);
  assert.deepEqual(await screen.texts(".register.changed .name"), ["rax"]);
  assert.deepEqual(await screen.texts(".part"), ["rax", "eax", "ax", "al", "ah"]);
  assert.equal(await screen.text(".part.written"), "eax");

  await screen.press("ArrowRight", "ArrowRight");
  assert.deepEqual(await pointers(), [S, S]);
  assert.equal(await screen.text(".frame.innermost .title .name"), "main");

  await screen.press("ArrowRight", "ArrowRight");
  assert.deepEqual(await pointers(), [S + 8n, callersRbp]);
  await screen.press("End");
  assert.equal(await screen.text(".note"), "11 steps; the program exited with status 0");
});

test("a leaf's locals lie in the red zone", async () => {
  const screen = await openPage("run", fixture("walkthroughs/locals"));
  await screen.search("return a + b");
  assert.deepEqual(await screen.texts(".slot-variable.red :is(.offset, .what, .value)"), [
    ...["rbp-0x4", "a (int)", "5"],
    ...["rbp-0x8", "b (int)", "10"],
    ...["rbp-0x14", "x (int)", "4"],
  ]);
});

test("variables and eax take their values in turn, forwards and backwards", async () => {
  const screen = await openPage("run", fixture("walkthroughs/stack"));
  const written = () =>
    screen.text(".slot.changed :is(.what, .value), .register-rax.changed .value");
  await screen.goTo(2);
  assert.match(await screen.text(screen.slotOf("x")), /not set yet/);

  const x = (/** @type {number} */ value) => `x (int) | ${value}`;
  const y = (/** @type {number} */ value) => `y (int) | ${value}`;
  const expected = [x(5), x(6), "6", "5", y(5), "6", "13", y(13), "0"];
  for (const value of expected) {
    await screen.press("ArrowRight");
    assert.equal(await written(), value);
  }
  assert.doesNotMatch(await screen.text(".stack"), /not set yet/);
  for (const value of expected.reverse()) {
    assert.equal(await written(), value);
    await screen.press("ArrowLeft");
  }
});

test("a 32-bit program has 32-bit registers and slots, and no red zone", async () => {
  const screen = await openPage("run", fixture("walkthroughs/five32"));
  await screen.goTo(3);
  assert.equal(await screen.text(".register-eax"), "eax 00000005 5");
  assert.equal((await screen.texts(".register")).length, 8);
  assert.deepEqual(await screen.texts(".frame.innermost .offset"), ["ebp+0x4", ""]);
  assert.equal(await screen.arrow("sp"), await screen.register("esp"));
  assert.doesNotMatch(await screen.text(".stack"), /red zone/i);
});

for (const { value, flags, branch, line, result } of [
  { value: 12, flags: "000", branch: "not taken: 12 > 10 (signed)", line: 5, result: 14n },
  { value: 10, flags: "100", branch: "taken: 10 <= 10 (signed)", line: 7, result: 8n },
  { value: 8, flags: "010", branch: "taken: 8 <= 10 (signed)", line: 7, result: 6n },
]) {
  test(`the flags decide the branch for ${value}`, async () => {
    const screen = await openPage("run", fixture("walkthroughs/decision"), String(value));
    await screen.search("jle classify");
    assert.equal(await screen.text(".call.current"), `classify(value=${value})`);
    const { ZF, SF, OF } = await screen.flags();
    assert.equal(ZF + SF + OF, flags);
    assert.equal(await screen.text(".headline .remark"), branch);
    assert.deepEqual(await screen.texts(".line .number"), "3 4 5 6 7 8 9 10 11 12 13".split(" "));

    await screen.press("ArrowRight");
    assert.equal(await screen.text(".line.current .number"), String(line));
    await screen.press("ArrowRight");
    const operation = value > 10 ? "83 | c0 | 11 000 000 | 02" : "83 | e8 | 11 101 000 | 02";
    assert.equal(await screen.text(".bytes, .field-modrm .bits"), operation);
    await screen.press("o");
    assert.equal(await screen.register("rax"), result);
    await screen.press("End");
    assert.equal(await screen.text(".output .held"), String.raw`printf("%d\n", ${result})`);
  });
}
