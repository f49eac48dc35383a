import { controls } from "./lib/controls.js";
import { fill, fixed, html, set } from "./lib/dom.js";
import { ahead, saying, scrubber } from "./lib/episode.js";
import { frameOf, kitchen, trail } from "./lib/kitchen.js";
import { chip } from "./lib/tokens.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const view = kitchen(data.art);
  const changes = data.said.filter(([, text], i) => text !== data.said[i - 1]?.[1]);
  const lines = changes.map(([step, text]) =>
    html("li", {}, html("span", { class: "when" }, `${fixed(step / data.hz, 1)} s`), text),
  );
  const words = html(
    "div",
    { class: "words" },
    [html("div", { class: "heading" }, "Task"), html("div", {}, chip(data.task))],
    [html("div", { class: "heading" }, "Subtasks"), html("ol", {}, lines)],
  );
  root.append(html("div", { class: "panels" }, view.element, words), controls(scrubber(figure, data)));
  watch(() => {
    view.show(frameOf(data.film, state.step));
    fill(view.overlay, trail(ahead(data, state.step), { dashed: true, width: 3 }));
    const current = saying({ said: changes }, state.step);
    lines.forEach((line, i) => set(line, { "aria-current": i === current }));
  });
}
