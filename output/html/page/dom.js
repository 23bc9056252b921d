// Builds elements. Strings always become text nodes; nothing here or elsewhere parses markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function span(className, ...children) {
  return element("span", className, ...children);
}

/**
 * A row of a panel that does something when it is chosen. Up and Down reach it, and `key` lets it
 * keep the focus when the panel is drawn again.
 * @param {string} className
 * @param {string} key
 * @param {(() => void) | undefined} action
 * @param {Child[]} children
 */
export function row(className, key, action, ...children) {
  const made = element("button", `row ${className}`, ...children);
  made.dataset.key = key;
  made.tabIndex = -1;
  if (action) made.onclick = action;
  else made.ariaDisabled = "true";
  return made;
}

/**
 * The names of the conditions that hold, as a class list.
 * @param {Record<string, unknown>} conditions
 */
export function classes(conditions) {
  return Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(" ");
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export function within(root, selector) {
  const found = root.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page lacks ${selector}`);
  return found;
}

// eslint-disable-next-line no-control-regex
const colourCode = /\x1b\[([\d;]*)m/g;

/** @param {string} text with the text view's colour codes */
export function styled(text) {
  const pieces = text.split(colourCode);
  const made = document.createDocumentFragment();
  for (let i = 0; i < pieces.length; i += 2) {
    const codes = i === 0 || pieces[i - 1] === "0" ? [] : pieces[i - 1].split(";");
    const className = codes.map((code) => `sgr${code}`).join(" ");
    if (pieces[i]) made.append(className ? span(className, pieces[i]) : pieces[i]);
  }
  return made;
}

/** @param {string} text with the text view's colour codes */
export function plain(text) {
  return text.replace(colourCode, "");
}

/**
 * A line that wraps under its own indent, or under what follows its label.
 * @param {string} text with the text view's colour codes
 */
export function hangingLine(text) {
  const made = element("p", "hanging", styled(text));
  const margin = /^ +(\w+( \w+)? {2,}(?=\S))?/.exec(plain(text))?.[0] ?? "";
  made.style.setProperty("--indent", `${Math.max(2, margin.length)}ch`);
  return made;
}

const numberFormat = new Intl.NumberFormat("en");

/** @param {number} number */
export function grouped(number) {
  return numberFormat.format(number);
}

/**
 * Scrolls a box no further than it takes to show an element with some room around it.
 * @param {HTMLElement} box
 * @param {Element | null} target
 */
export function reveal(box, target) {
  if (!target) return;
  const outer = box.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  const room = Math.max(0, Math.min(64, (outer.height - inner.height) / 2));
  if (inner.right > outer.right)
    box.scrollLeft += Math.min(inner.right - outer.right + 24, inner.left - outer.left);
  else if (inner.left < outer.left) box.scrollLeft -= outer.left - inner.left + 24;
  if (inner.bottom > outer.bottom - room) box.scrollTop += inner.bottom - outer.bottom + room;
  else if (inner.top < outer.top + room) box.scrollTop -= outer.top + room - inner.top;
}
