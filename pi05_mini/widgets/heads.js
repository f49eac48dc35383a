import { choice, controls } from "./lib/controls.js";
import { drawing, fill, html, percent, svg } from "./lib/dom.js";
import { heatmap } from "./lib/heatmap.js";
import { tokenPicker } from "./lib/tokens.js";
import { largest, vectorBars } from "./lib/vector.js";

const WIDTH = 320;

/** The chosen word's output from each head, end to end, and the projection that blends them. */
function join({ words, names, weights, outputs, out }, { word, head }) {
  const [width, max] = [WIDTH / names.length, largest(outputs)];
  const label = (x, y, text, more) => svg("text", { x, y, "text-anchor": "middle", ...more }, text);
  const column = (name, i) => {
    const row = weights[i][word];
    const heaviest = Math.max(...row);
    const found = heaviest > 0.5 ? `“${words[row.indexOf(heaviest)]}”` : "a blend";
    const [x, colour] = [i * width, i === head ? "text" : "padding"];
    return [
      label(x + width / 2, 44, name, { fill: "var(--muted)" }),
      label(x + width / 2, 66, found, { "font-size": 15, "font-weight": 600 }),
      svg("rect", {
        x: x + 1,
        y: 78,
        width: width - 2,
        height: 64,
        rx: 3,
        fill: "none",
        stroke: `var(--${colour})`,
      }),
      vectorBars(outputs[i][word], { x: x + 5, y: 82, width: width - 10, height: 56, max, colour }),
    ];
  };
  const [from, to] = [names.length * outputs[0][0].length, out[0].length];
  return drawing(
    WIDTH,
    310,
    `The outputs of ${names.length} heads for “${words[word]}”, joined and projected`,
    svg(
      "text",
      { class: "heading", x: 0, y: 14, fill: "var(--muted)" },
      `What each head brings “${words[word]}”`,
    ),
    names.map(column),
    svg("path", { d: `M1 148H${WIDTH - 1}L240 226H80Z`, fill: "var(--panel)", stroke: "var(--rule)" }),
    label(WIDTH / 2, 176, `end to end: ${from} numbers`),
    label(WIDTH / 2, 202, "↓ one linear map"),
    vectorBars(out[word], { x: 80, y: 232, width: 160, height: 56, max: largest(out) }),
    label(WIDTH / 2, 304, `the result: ${to} numbers`),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const { words, names, weights } = data;
  const [panels, note] = [
    html("div", { class: "panels" }),
    html("p", { class: "note", "aria-live": "polite" }),
  ];
  root.append(
    tokenPicker(figure, "word", { label: "The word that asks", tokens: words }),
    panels,
    note,
    controls(choice(figure, "head", { label: "Head", options: names })),
  );
  watch(() => {
    const [map, name] = [weights[state.head], names[state.head]];
    const options = { label: `The weights of the head “${name}”`, rows: words, columns: words, max: 1 };
    fill(panels, heatmap(map, { ...options, selectedRow: state.word }), join(data, state));
    const heaviest = Math.max(...map[state.word]);
    fill(
      note,
      `Each row asks and each column is read. The outlined row's largest weight is ${percent(heaviest)}.`,
    );
  });
}
