// A vector as a row of thin bars, up for positive numbers and down for negative.

import { clamp, svg } from "./dom.js";

export const largest = (...vectors) =>
  vectors.flat(Infinity).reduce((most, x) => Math.max(most, Math.abs(x)), 0) || 1;

/** An SVG group that fills the given box. A number of size `max` reaches the box's edge. */
export function vectorBars(values, { x = 0, y = 0, width, height, max = largest(values), colour = "text" }) {
  const [step, middle] = [width / values.length, y + height / 2];
  const bar = (value, i) =>
    `M${(x + (i + 0.5) * step).toFixed(1)} ${middle}v${((-clamp(value / max, -1, 1) * height) / 2).toFixed(1)}`;
  return svg(
    "g",
    {},
    svg("line", { x1: x, x2: x + width, y1: middle, y2: middle, stroke: "var(--rule)" }),
    svg("path", {
      d: values.map(bar).join(""),
      stroke: `var(--${colour})`,
      "stroke-width": (0.75 * step).toFixed(2),
    }),
  );
}
