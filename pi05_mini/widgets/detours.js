import { controls, slider, stepper } from "./lib/controls.js";
import { drawing, fill, html, svg } from "./lib/dom.js";

const [WIDTH, HEIGHT, UNIT] = [320, 250, 82];
const place = ([x, y]) => [WIDTH / 2 + UNIT * x, HEIGHT / 2 - UNIT * y].map((value) => value.toFixed(1));

function table(title, paths, colour, { radius, shown }) {
  const line = (path) => svg("polyline", { points: path.map(place).join(" ") });
  const [cx, cy] = place([0, 0]);
  const end = (point, name) => {
    const [x, y] = place(point);
    return [
      svg("circle", { cx: x, cy: y, r: 5, fill: "var(--ink)" }),
      svg("text", { x, y, dx: Math.sign(point[0]) * 16, dy: 22, "text-anchor": "middle" }, name),
    ];
  };
  const picture = drawing(
    WIDTH,
    HEIGHT,
    `${title}: paths from the start to the goal, with a vase between them`,
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 8, fill: "var(--panel)" }),
    svg("circle", {
      cx,
      cy,
      r: UNIT * radius,
      fill: "var(--image)",
      "fill-opacity": 0.2,
      stroke: "var(--image)",
    }),
    svg(
      "g",
      {
        fill: "none",
        stroke: `var(--${colour})`,
        "stroke-linejoin": "round",
        "stroke-width": paths.length > 1 ? 1.4 : 3.5,
        "stroke-opacity": paths.length > 1 ? 0.65 : 1,
      },
      paths.map(line),
    ),
    svg("text", { x: cx, y: cy, dy: -10, "text-anchor": "middle" }, "vase"),
    [end(shown[0][0], "start"), end(shown[0].at(-1), "goal")],
  );
  return [html("div", { class: "heading" }, title), picture];
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [drawn, note] = [html("div"), html("p", { class: "note", "aria-live": "polite" })];
  const values = Object.keys(data.runs).map(Number);
  root.append(
    html(
      "div",
      { class: "panels" },
      html("div", {}, table("The demonstrations", data.shown, "padding", data)),
      drawn,
    ),
    note,
    controls(
      stepper(figure, "frame", {
        label: data.clock,
        count: data.ticks.length,
        interval: 150,
        format: (i) => data.ticks[i],
      }),
      values.length > 1 && slider(figure, "steps", { label: "Euler steps", values }),
    ),
  );
  watch(() =>
    fill(drawn, table("What the network draws", data.runs[state.steps].film[state.frame], "action", data)),
  );
  watch(() => fill(note, data.runs[state.steps].note), ["steps"]);
}
