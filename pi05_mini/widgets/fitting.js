import { controls, slider, stepper } from "./lib/controls.js";
import { fill, fixed, html } from "./lib/dom.js";
import { examplesPlot } from "./lib/examples.js";
import { plot } from "./lib/plot.js";

const count = (n) => n.toLocaleString("en");

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const { steps, runs } = data;
  const left = examplesPlot("The examples, and the network");
  const right = plot(
    "The loss",
    {
      label: "training step",
      ends: [-0.5, steps.length - 0.5],
      ticks: steps.map((step, i) => [i, count(step)]).filter(([i]) => i % 3 === 0),
    },
    { label: "loss", ends: [0, 1.1], ticks: [0, 0.5, 1] },
  );
  const note = html("p", { class: "note", "aria-live": "polite" });
  root.append(
    html("div", { class: "panels" }, left.panel, right.panel),
    note,
    controls(
      stepper(figure, "frame", {
        label: "Step",
        count: steps.length,
        interval: 400,
        format: (i) => count(steps[i]),
      }),
      runs.length > 1 &&
        slider(figure, "run", {
          label: "Examples",
          max: runs.length - 1,
          format: (i) => count(runs[i].examples.length),
        }),
    ),
  );
  function history(losses, colour, more) {
    const points = losses.map((loss, i) => [i, loss]);
    return [right.line(points, colour, more), right.dots([points[state.frame]], colour, 5)];
  }
  watch(() => {
    const { examples, curves, losses, heldOut } = runs[state.run];
    const curve = curves[state.frame].map((speed, i) => [data.gaps[i], speed]);
    const tested = heldOut.length > 0;
    left.show(left.dots(examples, "padding", examples.length > 50 ? 2 : 4), left.line(curve, "action"));
    right.show(history(losses, "action"), tested && history(heldOut, "ink", { "stroke-dasharray": "5 4" }));
    fill(
      note,
      `The loss is ${fixed(losses[state.frame], 4)} on the ${examples.length} examples`,
      tested ? ` (solid line), and ${fixed(heldOut[state.frame], 4)} on new ones (dashed).` : ".",
    );
  });
}
