import { choice, controls, stepper } from "./lib/controls.js";
import { drawing, fill, fixed, html, scale, svg } from "./lib/dom.js";

const NAMES = ["scale", "shift", "gate"];
const [WIDTH, HEIGHT, LEFT] = [240, 160, 34];

/** One bar for each number of a token, in front of the range that it covers over all times. */
function panel(name, overTime, step) {
  const [low, high] = [
    Math.floor(2 * Math.min(0, ...overTime.flat())) / 2,
    Math.ceil(2 * Math.max(0, ...overTime.flat())) / 2,
  ];
  const y = scale([low, high], [HEIGHT - 6, 26]);
  const width = (WIDTH - LEFT) / overTime[0].length;
  const bar = (i, from, to, colour, inset) =>
    svg("rect", {
      x: LEFT + (i + inset) * width,
      y: Math.min(y(from), y(to)),
      width: (1 - 2 * inset) * width,
      height: Math.abs(y(from) - y(to)),
      fill: `var(--${colour})`,
    });
  const extent = (i) => [Math.min, Math.max].map((end) => end(...overTime.map((row) => row[i])));
  return drawing(
    WIDTH,
    HEIGHT,
    `The ${name} of each of a token's ${overTime[0].length} numbers`,
    svg("text", { class: "heading", y: 13, fill: "var(--muted)" }, name),
    [...new Set([low, 0, high])].map((tick) =>
      svg(
        "text",
        { x: LEFT - 5, y: y(tick) + 4, "text-anchor": "end", fill: "var(--muted)" },
        fixed(tick, 1),
      ),
    ),
    overTime[step].map((value, i) => [bar(i, ...extent(i), "rule", 0.04), bar(i, 0, value, "action", 0.25)]),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const panels = html("div", {
    class: "panels",
    style: "grid-template-columns:repeat(auto-fit,minmax(190px,1fr))",
  });
  const format = (step) => `t = ${fixed(data.times[step], 1)}`;
  root.append(
    panels,
    controls(
      stepper(figure, "step", { label: "Flow time", count: data.times.length, interval: 400, format }),
      choice(figure, "layer", { label: "Layer", options: data.layers.map((_, i) => String(i + 1)) }),
    ),
  );
  watch(() =>
    fill(
      panels,
      NAMES.map((name, j) =>
        panel(
          name,
          data.layers[state.layer].map((row) => row[j]),
          state.step,
        ),
      ),
    ),
  );
}
