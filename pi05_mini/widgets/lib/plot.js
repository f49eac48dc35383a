// A small plot with two axes, for figures that redraw it as a control moves.

import { drawing, fill, html, scale, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [320, 236, 40, 8, 196];

/**
 * Each axis is `{ label, ends, ticks }`, and a tick is a number or `[number, text]`.
 * Returns the panel, the marks that can be drawn in its units, and `show`, which replaces the marks.
 */
export function plot(title, x, y) {
  const [across, up] = [scale(x.ends, [LEFT, WIDTH]), scale(y.ends, [BOTTOM, TOP])];
  const place = ([a, b]) => [across(a).toFixed(1), up(b).toFixed(1)];
  const ticks = (axis) => axis.ticks.map((tick) => (Array.isArray(tick) ? tick : [tick, String(tick)]));
  const text = (attributes, words) =>
    svg("text", { "text-anchor": "middle", fill: "var(--muted)", ...attributes }, words.replace("-", "−"));
  const marks = svg("g", { style: `clip-path: inset(${TOP}px 0 ${HEIGHT - BOTTOM}px ${LEFT}px) view-box` });
  const picture = drawing(
    WIDTH,
    HEIGHT,
    `${title}: ${y.label} against ${x.label}`,
    svg("rect", { x: LEFT, y: TOP, width: WIDTH - LEFT, height: BOTTOM - TOP, fill: "var(--panel)" }),
    ticks(x).map(([at, words]) => text({ x: across(at), y: BOTTOM + 16 }, words)),
    ticks(y).map(([at, words]) => text({ x: LEFT - 5, y: up(at) + 4, "text-anchor": "end" }, words)),
    text({ x: (LEFT + WIDTH) / 2, y: HEIGHT - 5 }, x.label),
    text({ transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, y.label),
    marks,
  );
  return {
    panel: html("div", {}, html("div", { class: "heading" }, title), picture),
    show: (...children) => fill(marks, children),
    line: (points, colour, more = {}) =>
      svg("polyline", {
        points: points.map(place).join(" "),
        fill: "none",
        stroke: `var(--${colour})`,
        "stroke-width": 2,
        "stroke-linejoin": "round",
        ...more,
      }),
    dots: (points, colour, r) =>
      svg(
        "g",
        { fill: `var(--${colour})` },
        points.map(place).map(([cx, cy]) => svg("circle", { cx, cy, r })),
      ),
  };
}
