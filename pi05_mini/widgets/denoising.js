import { controls, stepper } from "./lib/controls.js";
import { fill, fixed, html } from "./lib/dom.js";
import { beads, columns } from "./lib/draft.js";
import { frameOf, kitchen, trail } from "./lib/kitchen.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [view, numbers, steps] = [kitchen(data.art), html("div"), data.path.length - 1];
  const format = (step) => `t = ${fixed(1 - step / steps, 1)}`;
  root.append(
    html("div", { class: "panels" }, view.element, numbers),
    controls(stepper(figure, "step", { label: "Flow time", count: steps + 1, interval: 350, format })),
  );
  view.show(frameOf(data.film));
  watch(() => {
    fill(
      view.overlay,
      trail(data.path[steps], { colour: "#272c34", width: 1.2 }),
      beads(data.path[state.step]),
    );
    fill(numbers, columns(data.path[state.step], { margin: 0.5 }));
  });
}
