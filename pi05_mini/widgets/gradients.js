import { choice, controls, toggle } from "./lib/controls.js";
import { drawing, fill, html, range, svg } from "./lib/dom.js";

const [WIDTH, BOX, HIGH, PITCH] = [340, 136, 28, 48];
const [LEFT, RIGHT] = [2, WIDTH - BOX - 2];

function diagram(layers, sizes, { loss, insulate }) {
  const colour = loss === "text" ? "var(--subtask)" : "var(--action)";
  const top = (layer) => (layers - layer) * PITCH + 2; // layer `layers` is the loss, and -1 the vision tower
  const ink = (reached) => (reached ? colour : "var(--rule)");
  const box = (x, layer, label, size) => [
    svg("rect", {
      x,
      y: top(layer),
      width: BOX,
      height: HIGH,
      rx: 5,
      fill: ink(size),
      "fill-opacity": 0.14,
      stroke: ink(size),
    }),
    svg("text", { x: x + 8, y: top(layer) + 19 }, label),
    svg(
      "text",
      { x: x + BOX - 8, y: top(layer) + 19, "text-anchor": "end", "font-weight": 600 },
      size ? size.toPrecision(2) : "0",
    ),
  ];
  const arrow = (path, reached) =>
    svg("path", { d: path, fill: "none", stroke: ink(reached), "stroke-width": 2 });
  const down = (x, layer, reached) =>
    arrow(`M${x + BOX / 2} ${top(layer + 1) + HIGH}V${top(layer) - 1}m-5 -6l5 6l5 -6`, reached);
  const head = (x, text, chosen) =>
    svg(
      "text",
      {
        x: x + BOX / 2,
        y: 22,
        "text-anchor": "middle",
        "font-weight": 600,
        fill: chosen ? colour : "var(--muted)",
      },
      text,
    );

  const level = (i) => {
    const [backbone, expert, middle] = [
      sizes[`backbone.blocks.${i}`],
      sizes[`expert.blocks.${i}`],
      top(i) + HIGH / 2,
    ];
    return [
      down(LEFT, i, i === layers - 1 ? loss === "text" : backbone),
      down(RIGHT, i, expert),
      arrow(`M${RIGHT} ${middle}H${WIDTH / 2}`, expert),
      arrow(`M${WIDTH / 2} ${middle}H${LEFT + BOX + 1}m6 -5l-6 5l6 5`, expert && backbone),
      insulate && svg("rect", { x: WIDTH / 2 - 2, y: middle - 11, width: 4, height: 22, fill: "var(--ink)" }),
      box(LEFT, i, `backbone ${i + 1}`, backbone),
      box(RIGHT, i, `expert ${i + 1}`, expert),
    ];
  };
  const picture = drawing(
    WIDTH,
    top(-1) + HIGH + 2,
    Object.entries(sizes)
      .map(([name, size]) => `${name}: ${size.toPrecision(2)}`)
      .join("; "),
    head(LEFT, "text loss", loss === "text"),
    head(RIGHT, "flow loss", loss === "flow"),
    svg(
      "text",
      { x: WIDTH / 2, y: top(layers - 1) - 8, "text-anchor": "middle", fill: "var(--muted)" },
      "keys, values",
    ),
    range(layers).map(level),
    down(LEFT, -1, sizes.vision),
    box(LEFT, -1, "vision tower", sizes.vision),
  );
  picture.style.cssText = "max-width:430px;margin:auto";
  return picture;
}

function explain({ loss, insulate }) {
  if (loss === "text")
    return "The text loss trains the backbone and the vision tower. It never touches the expert.";
  return insulate
    ? "The expert still reads the keys and values, but its gradient stops there. The backbone gets exactly zero."
    : "The flow loss runs back through the keys and values that the expert read, and on down to the pixels.";
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [stage, note] = [html("div"), html("p", { class: "note", "aria-live": "polite" })];
  root.append(
    controls(
      choice(figure, "loss", { label: "Loss", options: ["text", "flow"], values: ["text", "flow"] }),
      toggle(figure, "insulate", { label: "Insulate" }),
    ),
    stage,
    note,
  );
  watch(() => {
    fill(stage, diagram(data.layers, data.sizes[Number(state.insulate)][state.loss], state));
    fill(note, explain(state));
  });
}
