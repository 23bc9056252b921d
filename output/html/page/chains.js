// Looks up the chain of a value: the steps that made it, and its origins.
/** @import { LinkData, LinkWords } from "./data.js" */
/** @import { Run } from "./run.js" */
import { Track } from "./track.js";

/** @typedef {{moment: number, words: LinkWords | null, repeats: number}} Link */

export class Chains {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** @type {LinkData} */
    this.data = run.value(run.steps.links);
    const { links } = this.data;
    /** Where each link starts in the data. */
    this.starts = [0];
    this.moments = [0];
    for (let at = 0; at < links.length; at += 3 + links[at + 2]) {
      this.starts.push(at);
      this.moments.push(this.moments[this.moments.length - 1] + links[at]);
    }
  }

  /**
   * The link that made what a register of the running thread holds.
   * @param {number} index
   * @param {number} moment
   * @param {number} [since] an earlier moment to look at instead
   */
  ofRegister(index, moment, since = moment) {
    const changes = [...this.data.registers[`${this.run.threadNumberAt(moment)} ${index}`]];
    for (let i = 3; i < changes.length; i += 2) changes[i] += changes[i - 2];
    return new Track(changes).at(since).value;
  }

  /**
   * The links that lead to some others, newest first.
   * @param {number[]} newest
   */
  *reachedFrom(newest) {
    const { links } = this.data;
    const isReached = new Uint8Array(this.starts.length);
    for (const link of newest) isReached[link] = 1;
    for (let link = Math.max(0, ...newest); link > 0; link--) {
      if (!isReached[link]) continue;
      const at = this.starts[link];
      for (let i = 0; i < links[at + 2]; i++) isReached[link - links[at + 3 + i]] = 1;
      if (links[at + 1] >= 0) yield { moment: this.moments[link], ref: links[at + 1] };
    }
  }

  /**
   * As `ripwalk why` does, it keeps three links of each instruction, and 100 origins and others.
   * @param {number[]} newest
   */
  chainOf(newest) {
    const [mostOfASite, most] = [3, 100];
    /** @type {Link[]} */
    const links = [];
    /** @type {Map<number, {count: number, last?: Link, moment: number}>} */
    const sites = new Map();
    const seen = new Set();
    const counts = [0, 0];
    let leftOut = 0;
    for (const { moment, ref } of this.reachedFrom(newest)) {
      const id = this.run.steps.site[moment];
      const site = sites.get(id) ?? { count: 0, moment: -1 };
      /** @type {LinkWords | null} */
      const words = ref ? this.run.value(ref) : null;
      if (words ? seen.has(`${moment} ${ref}`) : site.moment === moment) continue;
      if (words) seen.add(`${moment} ${ref}`);
      if (!words?.untraced) sites.set(id, Object.assign(site, { moment, count: site.count + 1 }));
      const kind = Number(words?.rank !== undefined);
      if (!words?.untraced && site.count > mostOfASite && site.last) site.last.repeats++;
      else if (counts[kind]++ >= most) leftOut++;
      else links.push((site.last = { moment, words, repeats: 0 }));
    }
    return { links: links.sort((one, other) => other.moment - one.moment), leftOut };
  }
}
