// A page as its reader sees it. A test fails if its page logs an error, opens a dialog or asks for
// anything but its own file.
import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium, ripwalk, scratch } from "./browser.js";

/** @type {import("playwright-core").Browser | undefined} */
let browser;
/** @type {string[]} */
const complaints = [];
let pagesMade = 0;

after(() => browser?.close());
afterEach(async () => {
  await Promise.all(browser?.contexts().map((context) => context.close()) ?? []);
  assert.deepEqual(complaints.splice(0), []);
});

/** @param {import("playwright-core").Browser} other in place of Chromium */
export function useBrowser(other) {
  browser = other;
}

/**
 * Runs ripwalk with `-o` and opens what it wrote.
 * @param {string} command
 * @param {string[]} words
 */
export async function openPage(command, ...words) {
  const path = scratch(`${++pagesMade}.html`);
  const { status, stderr } = ripwalk(command, "-o", path, ...words);
  const url = pathToFileURL(path).href;
  browser ??= await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("dialog", (dialog) => complaints.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url() !== url && complaints.push(request.url()));
  await page.goto(url).catch(() => assert.fail(`ripwalk wrote no page: ${stderr}`));
  await page.waitForSelector("#loading", { state: "detached" });
  return new Screen(page, ".pane", status);
}

export class Screen {
  /**
   * @param {import("playwright-core").Page} page
   * @param {string} pane a selector
   * @param {number | null} status of ripwalk
   */
  constructor(page, pane, status) {
    this.page = page;
    this.pane = page.locator(pane);
    this.status = status;
  }

  /** @param {0 | 1} side */
  side(side) {
    return new Screen(this.page, `.pane >> nth=${side}`, this.status);
  }

  /** @param {string[]} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** @param {number | string} step */
  async goTo(step) {
    await this.press("g");
    await this.page.keyboard.insertText(String(step));
    await this.press("Enter");
  }

  /** @param {string} query */
  async search(query) {
    await this.press("/");
    await this.page.keyboard.insertText(query);
    await this.press("Enter", "Escape");
  }

  async step() {
    return Number(await this.pane.locator(".timeline").getAttribute("aria-valuenow"));
  }

  /**
   * The visible text of each match, with single spaces.
   * @param {string} selector
   */
  async texts(selector) {
    const texts = await this.pane.locator(selector).allInnerTexts();
    return texts.map((text) => text.replace(/\s+/g, " ").trim());
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join(" | ");
  }

  /** @param {string} name */
  async register(name) {
    return BigInt(`0x${await this.text(`.register-${name} .digits`)}`);
  }

  async flags() {
    return Object.fromEntries((await this.texts(".flag")).map((text) => text.split(" ")));
  }

  /** @param {bigint} address */
  slotAt(address) {
    return `.slot[data-key="0x${address.toString(16)}"]`;
  }

  /** @param {string} name of a variable */
  slotOf(name) {
    return `.slot:has(.what :text-is("${name}"))`;
  }

  /** @param {string} text of one of its rows, such as "key 40" */
  block(text) {
    return this.pane.locator(".block", { hasText: new RegExp(text.replaceAll(" ", "\\s*")) });
  }

  /**
   * Opens the chain of a value, as one does without a keyboard, and gives its steps.
   * @param {string} selector
   */
  async why(selector) {
    await this.pane.locator(selector).dispatchEvent("contextmenu");
    return (await this.texts(".why .link .number")).map((text) => Number(text.replaceAll(",", "")));
  }

  /**
   * The address of the slot that an arrow is level with.
   * @param {"sp" | "bp"} kind
   */
  async arrow(kind) {
    const key = await this.pane.locator(`.arrow-${kind}`).evaluate((arrow) => {
      arrow.getAnimations().forEach((animation) => animation.finish());
      const { top, height } = arrow.getBoundingClientRect();
      const slots = [...(arrow.parentElement?.querySelectorAll(".slot") ?? [])];
      const level = slots.find((slot) => slot.getBoundingClientRect().bottom > top + height / 2);
      return height > 0 ? level?.getAttribute("data-key") : undefined;
    });
    return key ? BigInt(key) : undefined;
  }
}
