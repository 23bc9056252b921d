// Finds text that is hard to read. These functions run in the browser, so each stands alone.

/** Text that is cut off where no scrolling shows it, or that lies on other text. */
export function findCutOrOverlappingText() {
  const faults = [];
  /** @type {{text: string, node: Node, left: number, right: number, top: number, bottom: number}[]} */
  const visible = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.textContent?.trim();
    if (!text || !node.parentElement?.checkVisibility({ visibilityProperty: true })) continue;
    const range = document.createRange();
    // Spaces may hang past the end of a line.
    for (const word of node.textContent?.matchAll(/\S+/g) ?? []) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      for (const { left, right, y, height } of range.getClientRects()) {
        // A font's box is higher than its letters.
        let [top, bottom] = [y + 2, y + height - 2];
        /** @type {HTMLElement | null} */
        let box = node.parentElement;
        for (; box && top < bottom; box = box.parentElement) {
          const { overflowX, overflowY } = getComputedStyle(box);
          if (overflowY === "visible") continue;
          const edge = box.getBoundingClientRect();
          const isPastAnEnd = overflowY === "hidden" && (top < edge.top || bottom > edge.bottom);
          const isPastASide = left < edge.left - 1 || right > edge.right + 1;
          // Only a picture of the heap is meant to be scrolled sideways.
          if (isPastASide && overflowX === "auto" && box.matches(".heap .body")) bottom = top;
          else if (isPastAnEnd || isPastASide) faults.push(`cut off: ${text}`);
          [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
        }
        if (top < bottom) visible.push({ text, node, left, right, top, bottom });
      }
    }
  }
  for (const [i, a] of visible.entries())
    for (const b of visible.slice(i + 1))
      if (a.node !== b.node && a.left + 1 < b.right && b.left + 1 < a.right)
        if (a.top < b.bottom && b.top < a.bottom) faults.push(`overlap: ${a.text} | ${b.text}`);
  return [...new Set(faults)];
}

/** Text under 10 pixels, or with less than WCAG's contrast of 4.5:1. */
export function findFaintText() {
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
  );
  /** @param {string[]} layers colours, the lowest first */
  const luminanceOf = (layers) => {
    for (const colour of layers) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };

  const faults = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const [text, parent] = [node.textContent?.trim(), node.parentElement];
    if (!text || !parent?.checkVisibility({ visibilityProperty: true })) continue;
    const styles = [];
    for (let /** @type {Element | null} */ box = parent; box; box = box.parentElement)
      styles.unshift(getComputedStyle(box));
    // A gradient counts by its first colour, which is the strongest. Rules beside a gap don't.
    const ground = styles.flatMap(({ backgroundColor, backgroundImage, backgroundSize }) => [
      backgroundColor,
      (backgroundSize === "auto" && /rgb\(.*?\)/.exec(backgroundImage)?.[0]) || "transparent",
    ]);
    const { color, fontSize } = getComputedStyle(parent);
    const opacity = styles.reduce((product, style) => product * Number(style.opacity), 1);
    const ink = `color-mix(in srgb, ${color} ${100 * opacity}%, transparent)`;
    const [one, other] = [luminanceOf(ground) + 0.05, luminanceOf([...ground, ink]) + 0.05];
    const contrast = Math.max(one / other, other / one);
    if (contrast < 4.5 || parseFloat(fontSize) < 10)
      faults.push(`${parent.className} "${text}": ${contrast.toFixed(1)}:1 at ${fontSize}`);
  }
  return [...new Set(faults)];
}
