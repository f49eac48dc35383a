import { button, controls, slider } from "./lib/controls.js";
import { drawing, fill, html, svg } from "./lib/dom.js";
import { gallery } from "./lib/gallery.js";
import { heatmap } from "./lib/heatmap.js";

function thumbnail(map) {
  const cell = (weight, x, y) =>
    weight > 0.03 &&
    svg("rect", { x, y, width: 1, height: 1, fill: "var(--text)", opacity: weight.toFixed(2) });
  return drawing(
    map.length,
    map.length,
    "",
    map.map((row, y) => row.map((weight, x) => cell(weight, x, y))),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const { words, weights, finds } = data;
  const names = weights[0].map((_, i) => `head ${i + 1}`);
  const heads = gallery(figure, "head", {
    label: "Head",
    names,
    columns: Math.ceil(Math.sqrt(names.length)),
  });
  const large = html("div");
  const visit = ([name, [layer, head]]) => button(name, () => Object.assign(state, { layer, head }));
  root.append(
    html("div", { class: "panels" }, large, heads.element),
    controls(slider(figure, "layer", { label: "Layer", max: weights.length - 1, format: (i) => i + 1 })),
    controls(html("div", { class: "segments" }, Object.entries(finds).map(visit))),
  );
  watch(() => heads.frames.forEach((frame, i) => fill(frame, thumbnail(weights[state.layer][i]))), ["layer"]);
  watch(() => {
    const label = `Layer ${state.layer + 1}, head ${state.head + 1}`;
    const map = heatmap(weights[state.layer][state.head], { label, rows: words, columns: words, max: 1 });
    fill(large, html("div", { class: "heading" }, label), map);
  });
}
