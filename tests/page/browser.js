// Makes pages with ripwalk and opens them in a browser from PATH.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium, firefox } from "playwright-core";

const build = resolve(process.env.RIPWALK_BUILD ?? "build");

/** @param {string} name */
function findProgram(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`there is no ${name} on PATH`);
  return path;
}

/** This channel drives an unpatched Firefox, through WebDriver BiDi. */
export function launchFirefox() {
  return firefox.launch({ channel: "moz-firefox", executablePath: findProgram("firefox-esr") });
}

export function launchChromium() {
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  return chromium.launch({ executablePath: findProgram("chromium"), args });
}

/** @param {string} name "folder/program" */
export function fixture(name) {
  return join(build, "fixtures", name);
}

/** A folder for pages and traces, which is gone when the process ends. */
const folder = mkdtempSync(join(tmpdir(), "ripwalk-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string} name */
export function scratch(name) {
  return join(folder, name);
}

/** @param {string[]} words */
export function ripwalk(...words) {
  const options = { cwd: folder, timeout: 120_000, maxBuffer: 1 << 28 };
  const outcome = spawnSync(join(build, "ripwalk"), words, { ...options, encoding: "utf8" });
  if (outcome.error) throw outcome.error;
  return outcome;
}
