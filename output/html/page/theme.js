// Light or dark: as the system has it, until the reader switches.
import { within } from "./dom.js";

const themeKey = "ripwalk-theme";

/** @returns {Storage | undefined} */
function storageIfAllowed() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/** @param {() => void} repaint for what CSS doesn't colour */
export function connectTheme(repaint) {
  const { dataset } = document.documentElement;
  const storage = storageIfAllowed();
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const choose = (/** @type {string} */ theme) => {
    dataset.theme = theme;
    // Switching back to the system's theme lets the page follow the system again.
    if (theme === systemTheme()) storage?.removeItem(themeKey);
    else storage?.setItem(themeKey, theme);
    repaint();
  };
  system.onchange = () => choose(systemTheme());
  within(document, "#theme").onclick = () => choose(dataset.theme === "dark" ? "light" : "dark");
  choose(storage?.getItem(themeKey) ?? systemTheme());
}
