// A function has one colour in the timeline, the call stack and the stack.

/** @type {Map<string, number>} */
const hues = new Map();

/**
 * Functions that are first asked for one after the other get hues far apart. Reds and yellows are
 * left to the red zone, crashes and changes.
 * @param {string} name
 */
export function hueOf(name) {
  const goldenRatio = 0.618;
  const hue = hues.get(name) ?? 140 + 200 * ((0.2 + hues.size * goldenRatio) % 1);
  hues.set(name, hue);
  return hue;
}
