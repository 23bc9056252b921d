// Makes pages with ripwalk and opens them in the Chromium on PATH.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";

const build = resolve(process.env.RIPWALK_BUILD ?? "build");

export function launchChromium() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH");
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  return chromium.launch({ executablePath, args });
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
