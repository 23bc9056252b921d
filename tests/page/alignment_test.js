// Two runs stay in line, and their differences are a list.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, ripwalk } from "./browser.js";
import { openPage } from "./screen.js";

const words = fixture("page/words");

async function openWords() {
  const screen = await openPage(
    "diff",
    "--level",
    "control",
    "--run",
    `${words} a b c`,
    `${words} aaaaaa b c`,
  );
  const [a, b] = [screen.side(0), screen.side(1)];
  const steps = async () => [await a.step(), await b.step()];
  const status = () => screen.page.innerText("#alignment");
  return { screen, a, b, steps, status };
}

test("the run with the shorter way waits for the other, forwards and backwards", async () => {
  const { screen, a, b, steps, status } = await openWords();
  const parting = await steps();
  assert.equal(await status(), "In line");
  await screen.press("ArrowRight");
  assert.equal(await status(), "Apart: A waits for B");
  let presses = 1;
  for (; (await status()) !== "In line" && presses < 200; presses++)
    await screen.press("ArrowRight");
  assert.deepEqual(await steps(), [parting[0] + 1, parting[1] + presses]);
  assert.equal(await a.text(".headline .assembly"), await b.text(".headline .assembly"));
  await screen.press("l", "l", "o");
  assert.equal(await status(), "In line");

  await screen.goTo(parting[0] + 1);
  await screen.press(...Array(presses).fill("ArrowLeft"));
  assert.deepEqual(await steps(), parting);
});

test("M takes both to where the report says that they meet", async () => {
  const { screen, steps, status } = await openWords();
  const report = ripwalk(
    "diff",
    "--format",
    "json",
    "--level",
    "control",
    "--run",
    `${words} a b c`,
    `${words} aaaaaa b c`,
  );
  await screen.press("ArrowRight", "ArrowRight", "m");
  assert.deepEqual(
    await steps(),
    Object.values(JSON.parse(report.stdout).differences[0].occurrences[0].meeting),
  );
  assert.equal(await status(), "In line");
});

test("a click on a line pairs the same iteration in both", async () => {
  const { screen, a, b, status } = await openWords();
  for (let word = 1; word <= 3; word++) {
    await b.pane.locator(".line", { hasText: "total +=" }).click();
    await screen.press("ArrowRight");
    assert.equal(await status(), "In line");
    for (const side of [a, b])
      assert.equal(await side.text(`${side.slotOf("word")} .value`), `${word}`);
    await b.pane.locator(".line", { hasText: "letters_in(argv" }).click();
  }
});

test("one run moves alone, and the controls say which they apply to", async () => {
  const { screen, steps, status } = await openWords();
  const [a, b] = await steps();
  await screen.press("b", "ArrowLeft", "ArrowLeft");
  assert.deepEqual(await steps(), [a, b - 2]);
  assert.equal(await screen.page.innerText("#which"), "B");
  assert.match(String(await screen.page.getAttribute("#search", "placeholder")), /^Search B/);
  assert.match(await status(), /^Apart/);
  await screen.press("b", "ArrowRight", "ArrowRight");
  assert.deepEqual(await steps(), [a, b]);
  await screen.page.click("#which");
  await screen.goTo(3);
  assert.equal(await screen.page.innerText("#which"), "A");
  assert.deepEqual(await steps(), [3, 3]);
});

test("the list has the report's places with the causes first, and N stops only at those", async () => {
  const commands = ["12", "8"].map((number) => `${fixture("walkthroughs/decision")} ${number}`);
  /** @type {{differences: {count: number, follows?: boolean}[]}} */
  const { differences } = JSON.parse(
    ripwalk("diff", "--format", "json", "--run", ...commands).stdout,
  );
  const causes = differences.filter(({ follows }) => !follows);
  assert.ok(causes.length < differences.length);
  const screen = await openPage("diff", "--run", ...commands);
  const { page } = screen;
  const follow = await page.$$eval(".difference", (rows) =>
    rows.map((it) => it.matches(".follows")),
  );
  assert.deepEqual(
    follow,
    differences.map((_, i) => i >= causes.length),
  );

  await screen.press("Home");
  const stops = new Set();
  for (let i = 0; i < differences.length; i++) {
    await screen.press("n");
    stops.add(await page.innerText("#difference-count"));
    assert.equal(await page.locator(".difference.current:not(.follows)").count(), 1);
  }
  assert.equal(
    stops.size,
    causes.reduce((sum, { count }) => sum + count, 0),
  );

  await page.click(".difference.follows >> nth=0");
  assert.match(await page.innerText("#difference"), /^values differ/);
});
