import { controls, stepper } from "./lib/controls.js";
import { fill, fixed, html, percent, set, svg } from "./lib/dom.js";
import { beads } from "./lib/draft.js";
import { frameOf, kitchen, SIZE, trail } from "./lib/kitchen.js";
import { chips } from "./lib/tokens.js";

function stagesOf({ side, state, written, prompt, flowSteps, played, seconds }) {
  const tokens = written.map(([piece, chance]) => ({ text: `${piece} ${percent(chance)}`, role: "subtask" }));
  return [
    [
      "Observe",
      "image",
      seconds.observe,
      `Take a picture, ${side} × ${side} pixels, and read the state: ${state.map((x) => fixed(x)).join(", ")}.`,
    ],
    [
      "Plan",
      "subtask",
      seconds.plan,
      ["Write the likeliest token, again and again, until the end mark.", chips(tokens)],
    ],
    ["Prompt", "text", null, ["Build a new prompt round those words.", html("code", {}, prompt)]],
    [
      "Flow",
      "action",
      seconds.flow,
      `Read picture and prompt, draw noise (pale), and take ${flowSteps} Euler steps.`,
    ],
    ["Move", "action", seconds.play, `Send ${played} actions to the arm. The model rests.`],
  ];
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [view, stages] = [kitchen(data.art), stagesOf(data)];
  const [noise, chunk] = data.path;
  const photo = svg("image", {
    href: data.photo,
    width: SIZE,
    height: SIZE,
    style: "image-rendering:pixelated",
  });
  const overlays = [
    photo,
    photo,
    photo,
    [svg("g", { opacity: 0.4 }, beads(noise)), beads(chunk)],
    trail(chunk, { dashed: true }),
  ];
  const items = stages.map(([name, role, seconds, content]) =>
    html(
      "li",
      { "data-role": role },
      html("div", { class: "name" }, html("b", {}, name), seconds && `${fixed(1000 * seconds, 0)} ms`),
      content,
    ),
  );
  root.append(
    html("div", { class: "panels" }, view.element, html("ol", {}, items)),
    controls(
      stepper(figure, "stage", { label: "Stage", steps: stages.map(([name]) => name), interval: 1600 }),
    ),
  );
  watch(() => {
    view.show(frameOf(data.film, state.stage === stages.length - 1 ? 1 : 0));
    fill(view.overlay, overlays[state.stage]);
    items.forEach((item, i) => set(item, { "aria-current": i === state.stage }));
  });
}
