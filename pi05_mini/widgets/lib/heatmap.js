// A matrix as a grid of cells, for up to a few thousand of them.

import { clamp, drawing, svg } from "./dom.js";

const CELL = 24;
const LETTER = 7; // a generous width for one letter of a label

/** Opacity shows size. `colour` is a palette name, or a function of (row, column, value) that returns one. */
export function heatmap(values, { label, rows = [], columns = [], max, colour = "text", selectedRow }) {
  const limit = max ?? (Math.max(...values.flat().map(Math.abs)) || 1);
  const margin = (labels) => 2 + Math.max(0, ...labels.map((text) => 8 + LETTER * text.length));
  const [left, top] = [margin(rows), margin(columns)];
  const [width, height] = [values[0].length * CELL, values.length * CELL];
  const cell = (value, i, j) =>
    svg("rect", {
      x: left + j * CELL + 0.5,
      y: top + i * CELL + 0.5,
      width: CELL - 1,
      height: CELL - 1,
      fill: `var(--${typeof colour === "function" ? colour(i, j, value) : colour})`,
      "fill-opacity": clamp(Math.abs(value) / limit, 0.04, 1).toFixed(2),
    });
  const element = drawing(
    left + width + 2,
    top + height + 2,
    label,
    values.map((row, i) => row.map((value, j) => cell(value, i, j))),
    rows.map((text, i) => svg("text", { x: left - 6, y: top + i * CELL + 16, "text-anchor": "end" }, text)),
    columns.map((text, j) =>
      svg("text", { transform: `translate(${left + j * CELL + 16} ${top - 6}) rotate(-90)` }, text),
    ),
    selectedRow !== undefined &&
      svg("rect", { class: "outline", x: left, y: top + selectedRow * CELL, width, height: CELL }),
  );
  element.style.maxWidth = `${1.4 * (left + width)}px`;
  return element;
}
