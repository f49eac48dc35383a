// A recorded episode's picture beside its task and subtasks. `show(episode, step)` moves both.

import { fill, fixed, html, set } from "./dom.js";
import { ahead, saying } from "./episode.js";
import { frameOf, kitchen, trail } from "./kitchen.js";
import { chip } from "./tokens.js";

export function transcript(art) {
  const view = kitchen(art);
  const [task, list] = [html("div"), html("ol")];
  const heading = (text) => html("div", { class: "heading" }, text);
  const words = html("div", { class: "transcript" }, heading("Task"), task, heading("Subtasks"), list);
  let shown, changes;

  function show(episode, step) {
    if (episode !== shown) {
      shown = episode;
      changes = episode.said.filter(([, text], i) => text !== episode.said[i - 1]?.[1]);
      const line = ([start, text]) =>
        html("li", {}, html("span", {}, `${fixed(start / episode.hz, 1)} s`), text);
      fill(task, chip(episode.task));
      fill(list, changes.map(line));
    }
    view.show(frameOf(episode.film, step));
    fill(view.overlay, trail(ahead(episode, step), { dashed: true, width: 3 }));
    const current = saying({ said: changes }, step);
    [...list.children].forEach((line, i) => set(line, { "aria-current": i === current }));
  }
  return { element: html("div", { class: "panels" }, view.element, words), show };
}
