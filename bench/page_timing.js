// Usage: node page_timing.js PAGE JUMPS
// Prints the milliseconds until the page is first drawn, and then those of each jump.
import { pathToFileURL } from "node:url";
import { launchChromium } from "../tests/page/browser.js";

/**
 * Runs in the page. Each time ends when the next frame has been drawn.
 * @param {number} jumps
 */
async function timeJumps(jumps) {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (document.querySelector("#loading")) await drawn();
  await drawn();
  const times = [performance.now()];

  const field = /** @type {HTMLInputElement} */ (document.querySelector("#step"));
  const steps = Number(document.querySelector(".timeline")?.ariaValueMax);
  for (let jump = 1; jump <= jumps; jump++) {
    await new Promise((done) => setTimeout(done, 50));
    field.value = String(Math.floor(((jump * 0.618034) % 1) * steps));
    const start = performance.now();
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    await drawn();
    times.push(performance.now() - start);
  }
  return times;
}

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
await page.goto(pathToFileURL(process.argv[2]).href);
const times = await page.evaluate(timeJumps, Number(process.argv[3]));
console.log(times.map((time) => time.toFixed(1)).join(" "));
await browser.close();
