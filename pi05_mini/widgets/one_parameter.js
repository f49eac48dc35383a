import { controls, slider, stepper } from "./lib/controls.js";
import { fill, fixed, html } from "./lib/dom.js";
import { examplesPlot } from "./lib/examples.js";
import { plot } from "./lib/plot.js";

/** The ends of the line with this slope through a point, `reach` to either side of it. */
const through = (x, y, slope, reach) => [-reach, reach].map((dx) => [x + dx, y + slope * dx]);

function byHand(figure) {
  const { bowl } = figure.data;
  return slider(figure, "step", { label: "w", max: bowl.length - 1, format: (i) => fixed(bowl[i][0], 1) });
}

function byDescent(figure) {
  const { rates, walks } = figure.data;
  return [
    slider(figure, "walk", { label: "Learning rate", max: rates.length - 1, format: (i) => `${rates[i]}` }),
    stepper(figure, "step", { label: "Step", count: walks[0].length, interval: 500 }),
  ];
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const walking = data.walks.length > 0;
  const highest = Math.max(...data.bowl.map(([, loss]) => loss));
  const left = examplesPlot("The examples, and the line");
  const right = plot(
    "The loss",
    { label: "w", ends: [data.bowl[0][0], data.bowl.at(-1)[0]], ticks: [0, 2, 4, 6] },
    { label: "loss", ends: [0, highest], ticks: [0, 1, 2] },
  );
  const note = html("p", { class: "note", "aria-live": "polite" });
  root.append(
    html("div", { class: "panels" }, left.panel, right.panel),
    note,
    controls(walking ? byDescent(figure) : byHand(figure)),
  );
  watch(() => {
    const trail = walking ? data.walks[state.walk].slice(0, state.step + 1) : [data.bowl[state.step]];
    const [w, loss, slope] = trail.at(-1);
    left.show(left.dots(data.examples, "padding", 2), left.line(through(0, 0, w, 1), "action"));
    right.show(
      right.line(data.bowl, "padding"),
      walking
        ? right.line(trail, "action", { "stroke-width": 1 })
        : right.line(through(w, loss, slope, 1), "action"),
      right.dots(trail, "action", 2.5),
      right.dots([[w, loss]], "action", 5),
    );
    const where = loss > highest ? ", off the top of the plot" : "";
    fill(note, `At w = ${fixed(w)} the loss is ${fixed(loss)}${where}. Its slope is ${fixed(slope)}.`);
  });
}
