// A function has one colour in the timeline, the call stack and the stack.

/** @type {Map<string, number>} */
const hues = new Map();

/**
 * Functions that are first asked for one after the other get hues far apart. Reds and yellows are
 * left to the red zone, crashes and changes.
 * @param {string} name with or without its parameters
 */
export function hueOf(name) {
  const goldenRatio = 0.618;
  const key = name.replace(/(?<=.)\(.*/, "");
  const hue = hues.get(key) ?? 140 + 200 * ((0.2 + hues.size * goldenRatio) % 1);
  hues.set(key, hue);
  return hue;
}
