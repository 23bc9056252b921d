// The source file, with the line that is about to run.
/** @import { Context } from "../pane.js" */
import { classes, element, row, span, within } from "../dom.js";
import { seekNext } from "../moves.js";
import { drawLongList } from "./long_list.js";

/** @param {string} src "file:line" */
export function splitSrc(src) {
  const colon = src.lastIndexOf(":");
  return { file: src.slice(0, colon), number: Number(src.slice(colon + 1)) };
}

/**
 * The class of the colour that a line shares with its instructions.
 * @param {string | undefined} src
 */
export function bandOf(src) {
  return src ? `band${splitSrc(src).number % 5}` : "";
}

const keywords =
  "auto bool break case catch char class const constexpr continue default delete do double else " +
  "enum extern float for goto if inline int long namespace new nullptr return short signed " +
  "sizeof static struct switch template throw try typedef union unsigned void volatile while";
const sourceToken = new RegExp(
  String.raw`(//.*|/\*.*?(?:\*/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)|` +
    String.raw`\b(${keywords.replaceAll(" ", "|")})\b`,
);

/** @param {string} text */
function highlighted(text) {
  const kinds = ["", "comment", "literal", "keyword"];
  return text
    .split(sourceToken)
    .map((piece, i) => piece && (i % kinds.length ? span(kinds[i % kinds.length], piece) : piece));
}

export class SourceView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.context = context;
    this.body = within(root, ".body");
    this.caption = within(root, ".caption");
    this.linesThatRan = new Set(context.run.data.sites.map((site) => site.src));
    /** @type {Map<string, {src: string, number: number, text: string}[]>} */
    this.files = new Map();
    for (const { src, text } of new Map(context.run.data.source.map((l) => [l.src, l])).values()) {
      const { file, number } = splitSrc(src);
      if (!this.files.has(file)) this.files.set(file, []);
      this.files.get(file)?.push({ src, number, text });
    }
    for (const lines of this.files.values()) lines.sort((one, other) => one.number - other.number);
  }

  /** @param {number} moment */
  draw(moment) {
    const { run, jump } = this.context;
    const site = run.siteNear(moment);
    const lines = this.files.get(splitSrc(site?.src ?? "").file) ?? [];
    const index = lines.findIndex((line) => line.src === site?.src);
    this.caption.textContent = (site?.src ?? "").replace(/.*\//, "");
    if (index < 0) {
      this.body.replaceChildren(element("p", "empty", "The trace has no source for this code."));
      return;
    }

    const current = run.siteAt(moment)?.src;
    const previous = run.siteAt(run.previous(moment))?.src;
    drawLongList(this.body, lines.length, index, (i) => {
      const { src, number, text } = lines[i];
      const ran = this.linesThatRan.has(src);
      const isEntry = (/** @type {number} */ at) =>
        run.siteAt(at)?.src === src && run.entersLine(at);
      const made = row(
        classes({
          line: true,
          [bandOf(src)]: ran,
          current: src === current,
          previous: src === previous,
        }),
        src,
        ran ? () => jump(seekNext(run, moment, isEntry)) : undefined,
        span("number", String(number)),
        span("text", ...highlighted(text)),
      );
      made.style.setProperty("--indent", `${Math.min(12, text.search(/[^ ]|$/)) + 2}ch`);
      if (i === 0 && src.includes("/")) return [element("p", "empty", splitSrc(src).file), made];
      return i > 0 && lines[i - 1].number + 1 < number ? [element("div", "gap"), made] : [made];
    });
  }
}
