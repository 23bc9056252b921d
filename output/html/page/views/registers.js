// The registers and flags, and one register taken apart into eax, ax, ah and al.
/** @import { FlagsValue, Part, RegisterValue } from "../data.js" */
/** @import { Context } from "../pane.js" */
/** @import { Track } from "../track.js" */
import { classes, element, reveal, row, span, within } from "../dom.js";
import { offerWhy } from "./why.js";

/**
 * @typedef {object} ShownRegister
 * @property {string} name
 * @property {number} index
 * @property {Part[]} [parts] of a general register, the whole first
 * @property {RegisterValue | null} value
 * @property {number} writer a moment, or -1
 * @property {boolean} changed
 */

const flagMeanings = new Map([
  ["ZF", "Zero: the result was 0"],
  ["SF", "Sign: the result's top bit was 1"],
  ["OF", "Overflow: the result didn't fit as a signed number"],
  ["CF", "Carry: the result didn't fit as an unsigned number"],
  ["PF", "Parity: the result's low byte had an even number of ones"],
  ["AF", "Adjust: a carry out of the low four bits"],
  ["DF", "Direction: string instructions go downwards"],
]);

/**
 * The hexadecimal digits of some bytes of a general register.
 * @param {RegisterValue | null} value
 * @param {{offset: number, size: number}} part
 */
function digitsOf(value, { offset, size }) {
  const all = value ? value.bits.slice(2).padStart(16, "0") : "?".repeat(16);
  return all.slice(16 - 2 * (offset + size), 16 - 2 * offset);
}

export class RegistersView {
  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.context = context;
    this.caption = within(root, ".caption");
    this.list = within(root, ".list");
    this.flags = within(root, ".flags");
    this.others = within(root, ".others");
    this.anatomy = within(root, ".anatomy");
  }

  /**
   * @param {Track} track
   * @param {number} moment
   */
  read(track, moment) {
    const { run } = this.context;
    const { since, value: ref } = track.at(moment);
    const value = run.value(ref);
    const writer = !value || value.given ? -1 : run.previous(since, moment);
    return { value, writer, changed: writer >= 0 && writer === run.previous(moment) };
  }

  /** @param {number} moment */
  draw(moment) {
    const { run } = this.context;
    this.caption.textContent = run.threads.size > 1 ? `thread ${run.threadNumberAt(moment)}` : "";
    const shown = run
      .registersAt(moment)
      .map(({ track, ...rest }) => ({ ...rest, ...this.read(track, moment) }))
      .filter(({ parts, value }) => value || parts?.[0].size === 8);
    const rows = shown.map((register) => this.registerRow(register, moment));
    this.list.replaceChildren(...rows.filter((_, i) => shown[i].parts));
    this.others.replaceChildren(...rows.filter((_, i) => !shown[i].parts));
    this.drawFlags(run.threadAt(moment).flags, moment);

    const general = shown.filter(({ name, parts }) => parts && !/^.[sb]p$/.test(name));
    this.drawAnatomy(general.sort((one, other) => other.writer - one.writer)[0]);
    for (const box of [this.list, this.others]) reveal(box, box.querySelector(".blamed, .changed"));
  }

  /**
   * @param {ShownRegister} register
   * @param {number} moment
   */
  registerRow(register, moment) {
    const { name, index, parts, value, writer, changed } = register;
    const { run, jump } = this.context;
    const digits = parts ? digitsOf(value, parts[0]) : "";
    const zeros = digits.length - digits.replace(/^0+(?=.)/, "").length;
    const repeatsDigits = parts && value?.text.startsWith("0x");
    const made = row(
      classes({
        register: true,
        [`register-${name}`]: true,
        changed,
        blamed: run.blameAt(moment)?.register === index,
      }),
      name,
      writer < 0 ? undefined : () => jump(writer),
      span("name", parts ? name : value?.part || name),
      parts && span("digits", span("zeros", digits.slice(0, zeros)), digits.slice(zeros)),
      span("value", !repeatsDigits && value?.text),
    );
    if (value) made.dataset.value = value.bits;
    offerWhy(made, {
      title: value ? `${value.part} = ${value.text}` : name,
      facts: [run.writerText(writer)],
      links: (chains) => [chains.ofRegister(index, moment)],
    });
    if (parts) made.onpointermove = made.onfocus = () => this.drawAnatomy(register);
    return made;
  }

  /**
   * The change that last wrote one flag. Many instructions write only some.
   * @param {Track} track
   * @param {number} moment
   * @param {number} index
   */
  changeOfFlag(track, moment, index) {
    const { run } = this.context;
    let change = track.at(moment);
    while (run.value(change.value) && !run.value(change.value).flags[index].written)
      change = track.at(change.since - 1);
    return change;
  }

  /**
   * @param {Track} track
   * @param {number} moment
   */
  drawFlags(track, moment) {
    /** @type {{value: FlagsValue | null, writer: number, changed: boolean}} */
    const { value: all, writer, changed } = this.read(track, moment);
    const { run, jump } = this.context;
    const rows = (all?.flags ?? []).map(({ name, value, written }, index) => {
      const goToWriter = () => {
        const { since, value: ref } = this.changeOfFlag(track, moment, index);
        const step = run.previous(since, moment);
        if (step >= 0 && !run.value(ref)?.given) jump(step);
      };
      const made = row(
        classes({ flag: true, set: value === "1", changed: changed && written }),
        name,
        writer < 0 ? undefined : goToWriter,
        span("name", name),
        span("value", value),
      );
      offerWhy(made, {
        title: `${name} = ${value}`,
        facts: [flagMeanings.get(name) ?? "", ...(value === "?" ? ["Left undefined"] : [])],
        links: (chains) => [
          chains.ofRegister(
            run.threadAt(moment).flagsIndex,
            moment,
            this.changeOfFlag(track, moment, index).since,
          ),
        ],
      });
      if (value !== "?") made.dataset.value = value;
      return made;
    });
    this.flags.replaceChildren(...rows);
  }

  /** @param {ShownRegister | undefined} register */
  drawAnatomy(register) {
    this.anatomy.replaceChildren();
    if (!register?.parts) return;
    const { parts, value, writer } = register;
    const size = parts[0].size;
    this.anatomy.style.gridTemplateColumns = `repeat(${size}, 1fr)`;
    for (let offset = size - 1; offset >= 0; offset--)
      this.anatomy.append(span("byte", digitsOf(value, { offset, size: 1 })));
    for (const part of parts) {
      const isWritten = writer >= 0 && part.name === value?.part;
      const bar = element("div", classes({ part: true, written: isWritten }), part.name);
      bar.style.gridColumn = `${size + 1 - part.offset - part.size} / span ${part.size}`;
      bar.style.gridRow = String(2 + Math.log2(size / part.size));
      this.anatomy.append(bar);
    }
  }
}
