// Where a value came from. It covers other panels until it is closed.
/** @import { Link } from "../chains.js" */
/** @import { Context } from "../pane.js" */
import { Chains } from "../chains.js";
import { element, grouped, row, span, styled, within } from "../dom.js";

/**
 * @typedef {object} Subject
 * @property {string} title styled
 * @property {string[]} facts
 * @property {(chains: Chains) => number[]} links
 */

/** @type {WeakMap<Element, Subject>} */
const subjects = new WeakMap();

/**
 * Lets the reader ask about a row. Its tooltip has the same facts as the answer.
 * @param {HTMLElement} made
 * @param {Subject} subject
 */
export function offerWhy(made, subject) {
  subjects.set(made, subject);
  made.classList.add("askable");
  made.title = subject.facts.join("\n");
}

/** The Why button asks about the row that has the focus, or else about the next that is chosen. */
export function connectWhy() {
  const button = within(document, "#ask");
  const setAsking = (/** @type {boolean} */ isAsking) => {
    button.ariaPressed = String(isAsking);
    document.body.classList.toggle("asking", isAsking);
  };
  const askAbout = (/** @type {EventTarget | null} */ target) =>
    target instanceof Element &&
    target.closest(".askable")?.dispatchEvent(new Event("why", { bubbles: true }));

  button.onclick = () =>
    setAsking(button.ariaPressed !== "true" && !askAbout(document.activeElement));
  const onChoice = (/** @type {Event} */ event) => {
    if (button.ariaPressed !== "true" || !askAbout(event.target)) return;
    event.stopPropagation();
    setAsking(false);
  };
  addEventListener("click", onChoice, { capture: true });
  addEventListener("contextmenu", (event) => askAbout(event.target) && event.preventDefault());
  addEventListener("keydown", ({ key }) => key === "Escape" && setAsking(false));
}

export class WhyView {
  moment = 0;
  /** @type {Chains | undefined} They are unpacked at the first question. */
  chains;

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.root = root;
    this.context = context;
    this.body = within(root, ".body");
    within(root, ".close").onclick = () => this.setOpen(false);
    root.parentElement?.addEventListener("why", ({ target }) => {
      const subject = subjects.get(/** @type {Element} */ (target));
      if (subject) this.open(subject);
    });
  }

  /** @param {boolean} isOpen */
  setOpen(isOpen) {
    this.root.hidden = !isOpen;
    this.root.parentElement?.classList.toggle("explaining", isOpen);
  }

  /** @param {Subject} subject */
  open({ title, facts, links: newest }) {
    const { run } = this.context;
    this.chains ??= new Chains(run);
    const { links, leftOut } = this.chains.chainOf(newest(this.chains));
    const origins = links
      .filter(({ words }) => words?.rank !== undefined)
      .sort((one, other) => Number(one.words?.rank) - Number(other.words?.rank));
    const steps = links.filter(({ words }) => !words?.untraced);

    within(this.root, ".caption").replaceChildren(
      styled(title),
      ` at step ${grouped(run.stepAt(this.moment))}`,
    );
    this.body.replaceChildren(
      element("p", "empty facts", facts.join(". ")),
      ...steps.flatMap((link, i) => this.linkRows(link, steps[i - 1])),
      leftOut > 0 ? element("p", "empty", `${grouped(leftOut)} more links are left out.`) : "",
      origins.length > 0 ? element("h3", "", "It came from") : "",
      ...origins.map((link) => this.originRow(link)),
    );
    this.setOpen(true);
    this.body.scrollTop = 0;
    this.body.focus();
    this.draw(this.moment);
  }

  /**
   * @param {Link} link
   * @param {Link | undefined} newer
   */
  linkRows({ moment, words, repeats }, newer) {
    const { run, jump } = this.context;
    const site = run.siteAt(moment);
    const other = newer && run.siteAt(newer.moment);
    const line = run.data.source.find(({ src }) => src === site?.src)?.text.trim();
    const heading =
      (!other || other.src !== site?.src || other.routine !== site?.routine) &&
      element(
        "p",
        "heading",
        span("sgr2", site?.src?.replace(/.*\//, "") ?? site?.routine),
        line && `  ${line}`,
      );
    const remark = words?.text ?? run.text(run.steps.remark[moment]);
    const made = row(
      "link",
      String(moment),
      () => jump(moment),
      span("number", grouped(run.stepAt(moment))),
      span(
        "text",
        span("assembly", styled(site?.assembly ?? "")),
        span("remark", styled(remark), repeats > 0 && ` (and ${grouped(repeats)} more before)`),
      ),
    );
    return heading ? [heading, made] : [made];
  }

  /** @param {Link} link */
  originRow({ moment, words }) {
    const { run, jump } = this.context;
    const site = words?.untraced ? undefined : run.siteAt(moment);
    return row(
      "origin",
      `origin ${moment}`,
      site && (() => jump(moment)),
      styled(words?.text ?? ""),
      site && span("sgr2", `, ${site.src?.replace(/.*\//, "") ?? `in ${site.routine}`}`),
    );
  }

  /** @param {number} moment */
  draw(moment) {
    this.moment = moment;
    for (const link of this.body.querySelectorAll("button"))
      link.classList.toggle("current", link.dataset.key === String(moment));
  }
}
