import { controls, stepper } from "./lib/controls.js";
import { drawing, fill, html, range, svg } from "./lib/dom.js";
import { vectorBars } from "./lib/vector.js";

const [WIDTH, ROW] = [230, 25];

function describe(size) {
  if (size === null) return "overflowed";
  if (size === 0) return "size 0: nothing is left";
  return `size ${size > 0.001 && size < 100 ? size.toPrecision(2) : size.toExponential(0).replace("-", "−")}`;
}

/** One design at one depth: a row of bars for each token, or nothing if the numbers have left their range. */
function column(words, { name, vectors, sizes }, depth) {
  const row = (word, i) => [
    svg("text", { x: 0, y: ROW * i + 17 }, word),
    vectorBars(sizes[depth] ? vectors[depth][i] : [0], {
      x: 42,
      y: ROW * i,
      width: WIDTH - 42,
      height: ROW,
      max: 3,
    }),
  ];
  return html(
    "div",
    {},
    html("div", { class: "heading" }, name),
    html("p", { class: "note" }, describe(sizes[depth])),
    drawing(WIDTH, ROW * words.length, `${name}: the tokens after ${depth} blocks`, words.map(row)),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const count = data.designs[0].sizes.length;
  const [blocks, panels] = [
    html("div", { class: "blocks", "aria-hidden": true }),
    html("div", { class: "panels" }),
  ];
  root.append(controls(stepper(figure, "depth", { label: "Blocks", count, interval: 500 })), blocks, panels);
  watch(() => {
    fill(
      blocks,
      range(count - 1).map((i) => html("span", { class: i < state.depth && "passed" }, i + 1)),
    );
    fill(
      panels,
      data.designs.map((design) => column(data.words, design, state.depth)),
    );
  });
}
