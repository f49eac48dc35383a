// The camera's picture, pixel for pixel.

import { html } from "./dom.js";

const DIMMED = 0.62; // how dark a patch that gets no attention is drawn

/** `show(pixels, attention)` takes a square picture as a flat list of RGB, and optionally one weight a patch. */
export function photograph(label) {
  const element = html("canvas", { class: "photo", role: "img", "aria-label": label });
  function show(pixels, attention) {
    const side = pixels ? Math.sqrt(pixels.length / 3) : 1;
    element.width = element.height = side;
    if (!pixels) return;
    const context = element.getContext("2d");
    const image = context.createImageData(side, side);
    for (let i = 0; i < side * side; i++) image.data.set([...pixels.slice(3 * i, 3 * i + 3), 255], 4 * i);
    context.putImageData(image, 0, 0);
    attention?.forEach((weight, i) => {
      const columns = Math.sqrt(attention.length);
      const patch = side / columns;
      context.fillStyle = `rgba(8, 14, 24, ${(DIMMED * (1 - weight / Math.max(...attention))).toFixed(3)})`;
      context.fillRect(patch * (i % columns), patch * Math.floor(i / columns), patch, patch);
    });
  }
  return { element, show };
}
