import { choice, controls, stepper } from "./lib/controls.js";
import { drawing, fill, fixed, html, percent, svg } from "./lib/dom.js";
import { largest, vectorBars } from "./lib/vector.js";

const STAGES = ["Input", "Norm", "Attention", "Add", "Norm", "MLP", "Add"];
const NOTES = [
  "The token arrives on the main line, the residual stream.",
  "A copy leaves the stream and is rescaled to a standard size.",
  "The copy's queries read the other tokens. Only here does outside information come in.",
  "What attention found is added to the stream, which has waited unchanged.",
  "A second copy leaves the stream and is rescaled.",
  "The MLP works on this token alone.",
  "Its result is added too. The stream goes on to the next block, if there is one.",
];
const [ROW, STREAM, BRANCH, BARS] = [52, 12, 42, 124];
const level = (stage) => 28 + ROW * stage;
const onStream = (stage) => stage % 3 === 0;

/** The stream on the left, the two detours beside it, and the vector at each stage reached so far. */
function diagram(vectors, sizes, step) {
  const max = largest(vectors);
  const detour = (stage) =>
    `M${STREAM} ${level(stage) + 8}C${STREAM} ${level(stage) + 34} ${BRANCH} ${level(stage) + 20} ${BRANCH} ${level(stage + 1)}` +
    `V${level(stage + 2)}C${BRANCH} ${level(stage + 3) - 16} ${BRANCH - 8} ${level(stage + 3) - 12} ${STREAM} ${level(stage + 3)}`;
  const row = (name, stage) => {
    const [x, y] = [onStream(stage) ? STREAM : BRANCH, level(stage)];
    return [
      svg("circle", { class: stage === step ? "node here" : "node", cx: x, cy: y, r: 9 }),
      name === "Add" &&
        svg("path", {
          class: stage === step ? "plus here" : "plus",
          d: `M${x - 5} ${y}h10M${x} ${y - 5}v10`,
        }),
      svg("text", { x: 58, y: y - 2, "font-weight": stage === step ? 700 : 400, "font-size": 14 }, name),
      stage <= step && [
        svg(
          "text",
          { x: 58, y: y + 13, fill: "var(--muted)", "font-size": 12 },
          `size ${fixed(sizes[stage], 1)}`,
        ),
        vectorBars(vectors[stage], {
          x: BARS,
          y: y - 25,
          width: 320 - BARS,
          height: 50,
          max,
          colour: onStream(stage) ? "subtask" : "padding",
        }),
      ],
    ];
  };
  return drawing(
    320,
    level(6) + 28,
    `The token's path through a block, as far as ${STAGES[step]}`,
    svg("path", { class: "detour", d: detour(0) + detour(3) }),
    svg("path", { class: "stream", d: `M${STREAM} 0V${level(6) + 28}` }),
    STAGES.map(row),
  );
}

/** The likeliest next tokens, were the stream to leave the model at each of its three stages. */
function guesses(words, chances, step) {
  const group = (title, i) => {
    const top = 14 + 124 * i;
    const bar = (word, j) => {
      const y = top + 22 + 21 * j;
      return [
        svg("text", { x: 64, y, "text-anchor": "end" }, word),
        svg("rect", {
          x: 72,
          y: y - 12,
          width: 205 * chances[i][j],
          height: 15,
          rx: 2,
          fill: "var(--subtask)",
        }),
        svg("text", { x: 78 + 205 * chances[i][j], y, fill: "var(--muted)" }, percent(chances[i][j])),
      ];
    };
    return [
      svg("text", { class: "heading", x: 0, y: top, fill: "var(--muted)" }, title),
      3 * i <= step && words[i].map(bar),
    ];
  };
  const titles = ["Next token, guessed from the input", "… after attention", "… after the MLP"];
  return drawing(
    320,
    level(6) + 28,
    `The best guess so far is “${words[Math.floor(step / 3)][0]}”`,
    titles.map(group),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [panels, note] = [
    html("div", { class: "panels" }),
    html("p", { class: "note", "aria-live": "polite" }),
  ];
  root.append(
    controls(
      stepper(figure, "step", {
        label: "Step",
        count: STAGES.length,
        interval: 1600,
        format: (i) => STAGES[i],
      }),
      choice(figure, "block", { label: "Block", options: data.path.map((_, i) => i + 1) }),
    ),
    html("div", { class: "story" }, html("img", { src: data.photo, alt: "What the policy sees" }), note),
    panels,
  );
  watch(() => {
    const { block, step } = state;
    fill(
      panels,
      diagram(data.path[block], data.sizes[block], step),
      guesses(data.guesses[block], data.chances[block], step),
    );
    fill(note, html("b", {}, `“${data.word}” in block ${block + 1}. `), NOTES[step]);
  });
}
