import { button, controls, slider } from "./lib/controls.js";
import { fill, html, percent } from "./lib/dom.js";

const SLIDERS = { width: "Width D", mlp: "MLP size", key_heads: "Key/value heads", tokens: "Tokens N" };
const PARTS = ["MLP", "attention's four maps", "scores and mixing"];

function amount(value, units) {
  const power = Math.floor(Math.log10(value) / 3);
  return `${Number((value / 1000 ** power).toPrecision(3))} ${units[power - 1]}`;
}
const count = (value) => amount(value, ["thousand", "million", "billion", "trillion", "quadrillion"]);
const bytes = (value) => amount(value, ["kB", "MB", "GB"]);

/** One quantity: its total for a block and for the stack, and how it divides among PARTS. */
function quantity(name, parts, format, layers) {
  const total = parts.reduce((sum, part) => sum + part);
  const segment = (part, i) =>
    html("span", { "data-part": i, style: `width:${((100 * part) / total).toFixed(2)}%` });
  const key = (part, i) =>
    html("span", {}, html("i", { "data-part": i }), `${PARTS[i]} ${percent(part / total)}`);
  return html(
    "div",
    {},
    html("div", { class: "heading" }, name),
    html(
      "p",
      { class: "note" },
      html("b", {}, format(total)),
      ` a block; ${format(layers * total)} for ${layers} blocks`,
    ),
    parts.length > 1 && [
      html("div", { class: "bar" }, parts.map(segment)),
      html("div", { class: "key" }, parts.map(key)),
    ],
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const results = html("div", { class: "results" });
  const format = (value) => value.toLocaleString("en");
  root.append(
    results,
    controls(
      Object.entries(SLIDERS).map(([key, label]) =>
        slider(figure, key, { label, values: data.choices[key], format }),
      ),
      button("Back to π0.5's sizes", () => Object.assign(state, data.released)),
    ),
  );
  watch(() => {
    const cost = data.costs[Object.keys(data.choices).map((key) => state[key])];
    const [projections, mlp, projectionFlops, mlpFlops, mixingFlops, cache] = cost;
    fill(
      results,
      quantity("Parameters", [mlp, projections], count, data.layers),
      quantity(
        `FLOPs to read ${format(state.tokens)} tokens`,
        [mlpFlops, projectionFlops, mixingFlops],
        count,
        data.layers,
      ),
      quantity("Key/value cache", [cache], bytes, data.layers),
    );
  });
}
