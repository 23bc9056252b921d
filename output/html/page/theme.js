// Light or dark: as the system has it, until the reader switches.
import { within } from "./dom.js";

/** @param {() => void} repaint for what CSS doesn't colour */
export function connectTheme(repaint) {
  const { dataset } = document.documentElement;
  const choose = (/** @type {boolean} */ isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    repaint();
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => choose(system.matches);
  within(document, "#theme").onclick = () => choose(dataset.theme !== "dark");
  choose(system.matches);
}
