import { choice, controls } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const table = html("div", { class: "passes" });
  root.append(
    controls(choice(figure, "guess", { label: "Guess", options: data.guesses.map(({ name }) => name) })),
    table,
  );
  const word = (text, role, more) => html("span", { class: "chip", "data-role": role, ...more }, text);
  const line = (name, words) => [
    html("span", { class: "heading" }, name),
    html("div", { class: "chips" }, words),
  ];
  watch(() => {
    const { tokens, passes } = data.guesses[state.guess];
    const guessed = tokens.map((text, i) =>
      word(text === data.answer[i] ? text : html("s", {}, text), "padding"),
    );
    const settled = (pass) =>
      data.answer.map((text, i) =>
        word(text, "subtask", { style: passes[i] === pass ? null : "visibility:hidden" }),
      );
    fill(
      table,
      line("Guess", tokens.length ? guessed : "none"),
      [...new Set(passes)].map((pass) => line(pass ? `Pass ${pass}` : "Prefix", settled(pass))),
    );
  });
}
