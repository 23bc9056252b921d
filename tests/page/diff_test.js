// Two runs side by side.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ripwalk } from "./browser.js";
import { openPage } from "./screen.js";

const decision = fixture("walkthroughs/decision");

test("it opens where the paths part, and jumps between the differences", async () => {
  const screen = await openPage("diff", "--run", `${decision} 12`, `${decision} 8`);
  const [a, b] = [screen.side(0), screen.side(1)];
  const difference = () => screen.page.innerText("#difference");
  assert.equal(screen.status, 1);
  assert.match(await screen.page.innerText("#summary"), /the runs differ/);
  assert.match(await difference(), /diverges at decision\.c:4/);
  assert.match(await a.text(".instruction.current"), /jle .* not taken: 12 > 10/);
  assert.match(await b.text(".instruction.current"), /jle .* taken: 8 <= 10/);
  assert.deepEqual(await b.texts(".flag.unequal"), ["SF 1", "CF 1", "AF 1"]);
  assert.deepEqual(await a.texts(".slot-variable.unequal .value"), ["12", "12"]);
  const parting = await a.step();

  await screen.press("ArrowRight");
  assert.deepEqual(await screen.texts(".line.current .number"), ["5", "7"]);
  await screen.page.waitForURL(new RegExp(`#a=${parting + 1}&b=${parting + 1}$`));

  await screen.page.check("#everywhere");
  await screen.press("n");
  assert.equal(await a.step(), (await b.step()) + 1);
  assert.equal(await a.text(".headline .assembly"), await b.text(".headline .assembly"));
  await screen.press("p");
  assert.deepEqual([await a.step(), await b.step()], [parting, parting]);
  await screen.press("p");
  assert.ok((await a.step()) < parting);
  assert.match(await difference(), /A=12 +B=8/);
});

test("equal traces have nothing to jump to", async () => {
  ripwalk("run", "-o", "t.jsonl", decision);
  const screen = await openPage("diff", "t.jsonl", "t.jsonl");
  assert.equal(screen.status, 0);
  assert.match(await screen.page.innerText("#summary"), /no difference/);
  await screen.press("n");
  assert.deepEqual([await screen.side(0).step(), await screen.side(1).step()], [0, 0]);
  assert.deepEqual(await screen.texts(".unequal"), []);
});

test("two builds are compared by their calls, and markup stays text", async () => {
  const markup = "</script><img/src=x>";
  const commands = [`${fixture("page/markup")} '${markup}'`, `${fixture("page/frames")} 1`];
  const screen = await openPage("diff", "--run", ...commands);
  assert.match(await screen.page.innerText("#summary"), /calls/);
  assert.ok((await screen.side(0).text(".command")).endsWith(markup));
  await screen.press("n", "n");
  assert.equal(await screen.page.locator("img").count(), 0);
});

const tally = fixture("page/tally");

test("each difference of the JSON report is a stop, with its own values", async () => {
  const [a, b] = ["abcdefghijklm", "nopqrstuvwxyz"];
  ripwalk("run", "-o", "a.rip", tally, a);
  ripwalk("run", "-o", "b.rip", tally, b);
  /** @type {{differences: {count: number}[]}} */
  const report = JSON.parse(ripwalk("diff", "--format", "json", "a.rip", "b.rip").stdout);
  const total = report.differences.reduce((sum, { count }) => sum + count, 0);
  const screen = await openPage("diff", "a.rip", "b.rip");
  assert.equal(await screen.page.innerText("#unmarked"), "");

  const stored = [];
  await screen.page.check("#everywhere");
  await screen.press("Home");
  for (let stop = 1; stop <= total; stop++) {
    await screen.press("n");
    assert.equal(await screen.page.innerText("#difference-count"), `${stop} of ${total}`);
    const text = await screen.page.innerText("#difference");
    const values = /mov DWORD PTR .*?A=(\d+).*?B=(\d+)/.exec(text);
    if (values) stored.push(String.fromCharCode(Number(values[1]), Number(values[2])));
  }
  assert.deepEqual(
    stored,
    [...a].map((letter, i) => letter + b[i]),
  );
});

test("differences past the limit are counted in a notice", async () => {
  const commands = ["a", "b"].map((letter) => `${tally} ${letter.repeat(1500)}`);
  /** @type {{differences: {count: number}[]}} */
  const report = JSON.parse(ripwalk("diff", "--format", "json", "--run", ...commands).stdout);
  const { page } = await openPage("diff", "--run", ...commands);
  const numberIn = (/** @type {string} */ text) => Number(text.replace(/.* of |\D/g, ""));
  const unmarked = numberIn(await page.innerText("#unmarked"));
  assert.ok(unmarked > 0);
  assert.equal(
    numberIn(await page.innerText("#difference-count")) + unmarked,
    report.differences.reduce((sum, { count }) => sum + count, 0),
  );
});

test("a differing exit status and differing output are listed", async () => {
  const ending = await openPage("diff", "--run", `${tally} a`, `${tally} b`);
  assert.match(await ending.page.innerText("#summary"), /A: exit status 97 +B: exit status 98/);
  const output = await openPage("diff", "--run", `${decision} 12`, `${decision} 8`);
  assert.match(await output.page.innerText("#summary"), /standard output +A: "14\\n" +B: "6\\n"/);
});
