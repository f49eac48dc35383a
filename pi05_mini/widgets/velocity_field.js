import { controls, slider } from "./lib/controls.js";
import { drawing, fill, fixed, html, scale, svg } from "./lib/dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, BOTTOM] = [320, 300, 26, 312, 274];
const across = scale([1, 0], [LEFT, RIGHT]);

/** Flow time runs from left to right, and the number from bottom to top. */
function plane(title, up, ...children) {
  const label = (x, y, anchor, text) =>
    svg("text", { x, y, "text-anchor": anchor, fill: "var(--muted)" }, text);
  return [
    html("div", { class: "heading" }, title),
    drawing(
      WIDTH,
      HEIGHT,
      `${title}: lines from noise on the left to actions on the right`,
      svg("rect", { x: LEFT, width: RIGHT - LEFT, height: BOTTOM, fill: "var(--panel)" }),
      [-2, -1, 0, 1, 2].map((x) => label(LEFT - 8, up(x) + 4, "end", fixed(x, 0))),
      [label(LEFT, HEIGHT - 8, "start", "t = 1, noise"), label(RIGHT, HEIGHT - 8, "end", "t = 0, action")],
      children,
    ),
  ];
}

/** A line through values at even times, with a dot on each. */
function walk(values, up, colour) {
  const points = values.map((x, i) => [across(1 - i / (values.length - 1)).toFixed(1), up(x).toFixed(1)]);
  return svg(
    "g",
    { fill: `var(--${colour})` },
    svg("polyline", {
      points: points.join(" "),
      fill: "none",
      stroke: `var(--${colour})`,
      "stroke-width": 1.3,
      opacity: 0.7,
    }),
    points.map(([cx, cy], i) => svg("circle", { cx, cy, r: i % (points.length - 1) ? 1.7 : 3 })),
  );
}

function arrow([t, x, velocity], up) {
  const angle = (Math.atan2(up(x - velocity) - up(x), RIGHT - LEFT) * 180) / Math.PI;
  return svg("path", {
    d: "M0 0h13m-4 -2.5l4 2.5l-4 2.5",
    transform: `translate(${across(t)} ${up(x)}) rotate(${angle.toFixed(0)})`,
  });
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const up = scale([-data.limit, data.limit], [BOTTOM, 0]);
  const walks = svg("g");
  const field = svg(
    "g",
    { fill: "none", stroke: "var(--muted)", opacity: 0.6 },
    data.arrows.map((each) => arrow(each, up)),
  );
  root.append(
    html(
      "div",
      { class: "panels" },
      html(
        "div",
        {},
        plane(
          "Training: random pairs",
          up,
          data.pairs.map((pair) => walk(pair, up, "padding")),
        ),
      ),
      html("div", {}, plane("Running: the learned field", up, field, walks)),
    ),
    controls(slider(figure, "steps", { label: "Euler steps", values: Object.keys(data.walks).map(Number) })),
  );
  watch(() =>
    fill(
      walks,
      data.walks[state.steps].map((values) => walk(values, up, "action")),
    ),
  );
}
