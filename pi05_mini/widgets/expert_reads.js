import { controls, slider, stepper } from "./lib/controls.js";
import { drawing, fill, fixed, html, percent, svg } from "./lib/dom.js";
import { beads } from "./lib/draft.js";
import { frameOf, kitchen, SIZE } from "./lib/kitchen.js";
import { chips } from "./lib/tokens.js";

const GROUPS = [
  ["Picture", "image"],
  ["Prompt", "text"],
  ["Other actions, and itself", "action"],
];

/** A veil over the picture, lifted where the token looks. */
function veil(shades) {
  const side = Math.sqrt(shades.length);
  const cell = SIZE / side;
  return shades.map((shade, i) =>
    svg("rect", {
      x: (i % side) * cell,
      y: Math.floor(i / side) * cell,
      width: cell,
      height: cell,
      fill: "#0b1a1e",
      opacity: (0.7 * (1 - shade ** 0.75)).toFixed(2),
      "shape-rendering": "crispEdges",
    }),
  );
}

function words(tokens, shades) {
  const row = chips(tokens);
  shades.forEach((shade, i) =>
    row.children[i].setAttribute(
      "style",
      `background:color-mix(in srgb,var(--role) ${percent(0.5 * shade)},var(--paper))`,
    ),
  );
  return row;
}

function bars(shades, asker) {
  const width = SIZE / shades.length;
  const bar = (shade, i) =>
    svg("rect", {
      x: i * width,
      y: 50 - 48 * shade,
      width: width - 1,
      height: 48 * shade + 1,
      fill: "var(--action)",
    });
  const mark = svg("path", { d: `M${(asker + 0.4) * width} 53l-4 8h8Z`, fill: "var(--ink)" });
  return drawing(
    SIZE,
    62,
    "The weight on each action token; a mark shows the one that asks",
    shades.map(bar),
    mark,
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [view, side] = [kitchen(data.art, { signs: false }), html("div", { class: "groups" })];
  const [steps, horizon] = [data.shares[0].length, data.shares[0][0].length];
  root.append(
    html("div", { class: "panels" }, view.element, side),
    controls(
      stepper(figure, "step", {
        label: "Flow time",
        count: steps,
        interval: 500,
        format: (i) => `t = ${fixed(1 - i / steps, 1)}`,
      }),
      slider(figure, "action", { label: "Action token", max: horizon - 1, format: (i) => String(i + 1) }),
    ),
  );
  view.show(frameOf(data.film));
  watch(() => {
    const now = (group) => group[state.step][state.action];
    const [patches, prompt, actions] = data.shades.map(now);
    const [picture, text, others] = GROUPS.map(([name, role], i) =>
      html(
        "div",
        { class: "share", "data-role": role, style: `--share:${percent(now(data.shares[i]))}` },
        html("span", {}, name),
        html("b", {}, percent(now(data.shares[i]))),
      ),
    );
    fill(view.overlay, veil(patches), beads(data.path[state.step], state.action));
    fill(side, picture, text, words(data.tokens, prompt), others, bars(actions, state.action));
  });
}
