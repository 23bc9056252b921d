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
  assert.ok((await screen.side(0).text(".run-name")).endsWith(markup));
  await screen.press("n", "n");
  assert.equal(await screen.page.locator("img").count(), 0);
});
