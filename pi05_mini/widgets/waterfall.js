import { choice, controls, selectable } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";
import { duration } from "./lib/duration.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const rows = data.rows.map(() => html("div", { class: "entry" }));
  const note = html("p", { class: "note", "aria-live": "polite" });
  root.append(
    controls(choice(figure, "view", { label: "Model", options: data.views.map(({ name }) => name) })),
    html("div", { role: "radiogroup", "aria-label": "Speed-up" }, selectable(figure, "row", rows)),
    note,
  );
  watch(() => {
    const { seconds } = data.views[state.view];
    const bar = (kind, value) =>
      html("i", { class: kind, style: `width:${((100 * value) / Math.max(...seconds)).toFixed(1)}%` });
    rows.forEach((row, i) => {
      const before = seconds.slice(0, i).findLast((value) => value !== null);
      const used = seconds[i] !== null;
      fill(
        row,
        html("span", {}, data.rows[i].label),
        html("span", { class: "track" }, used && [before && bar("saved", before), bar("bar", seconds[i])]),
        used ? html("b", {}, duration(seconds[i])) : html("small", {}, "not used"),
      );
    });
  }, ["view"]);
  watch(
    () => fill(note, html("b", {}, `${data.rows[state.row].label}. `), data.rows[state.row].reason),
    ["row"],
  );
}
