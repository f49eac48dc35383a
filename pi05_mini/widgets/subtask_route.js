import { choice, controls } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";
import { chips } from "./lib/tokens.js";

const NOTES = {
  replace: "The task is gone. The expert knows only the next step.",
  append: "The task stays, and the subtask follows it.",
};

const pass = (title, ...rows) => [
  html("div", { class: "heading" }, title),
  html(
    "div",
    { class: "rows" },
    rows.map(([label, tokens]) => [html("span", {}, label), chips(tokens)]),
  ),
];

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const second = html("div");
  const note = html("p", { class: "note", "aria-live": "polite" });
  const options = ["Replace, as in the paper", "Append"];
  root.append(
    controls(choice(figure, "design", { label: "Design", options, values: Object.keys(NOTES) })),
    html("div", {}, pass("First pass: plan", ["reads", data.asking], ["writes", data.written])),
    second,
    note,
  );
  watch(() => {
    fill(second, pass("Second pass: act", ["reads", data.acting[state.design]], ["drafts", data.actions]));
    fill(note, NOTES[state.design]);
  });
}
