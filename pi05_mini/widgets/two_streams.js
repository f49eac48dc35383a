import { choice, controls } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";

const part = (kind, role, title, detail) =>
  html("div", { class: kind, "data-role": role }, html("b", {}, title), html("span", {}, detail));

function layer({ prefix, horizon, width, expert_width, mlp, expert_mlp, heads, head_size }) {
  const streams = [
    { role: "text", name: "Backbone", tokens: `${prefix} prefix tokens`, wide: width, hidden: mlp },
    {
      role: "action",
      name: "Expert",
      tokens: `${horizon} action tokens`,
      wide: expert_width,
      hidden: expert_mlp,
    },
  ];
  const both = (kind, describe) => streams.map((stream) => part(kind, stream.role, ...describe(stream)));
  const arrows = () =>
    streams.map(({ role }) => html("div", { class: "arrow", "data-role": role, "aria-hidden": true }, "↓"));
  const rows = [
    both("tokens", ({ name, tokens, wide }) => [name, `${tokens}, ${wide} wide`]),
    both("weights", ({ wide }) => [
      "Own query, key, value maps",
      `${wide} → ${heads} × ${head_size}, ${head_size}, ${head_size}`,
    ]),
    part("shared", null, "One attention", `${prefix + horizon} tokens, ${heads} heads of ${head_size}`),
    both("weights", ({ wide }) => ["Own output map", `${heads} × ${head_size} → ${wide}`]),
    both("weights", ({ wide, hidden }) => ["Own MLP", `${wide} → ${hidden} → ${wide}`]),
  ];
  return rows.map((row, i) => [i > 0 && arrows(), row]);
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const diagram = html("div", { class: "diagram" });
  root.append(
    diagram,
    controls(choice(figure, "model", { label: "Sizes", options: data.models.map(({ name }) => name) })),
  );
  watch(() => fill(diagram, layer(data.models[state.model])));
}
