import { choice, controls } from "./lib/controls.js";
import { drawing, fixed, html, range, scale, set, svg } from "./lib/dom.js";
import { chips } from "./lib/tokens.js";

const STAGES = ["Picture", "State", "Prompt", "Actions"];
const [WIDTH, HEIGHT] = [320, 170];
const DASHES = ["none", "7 3", "2 3"];

const label = (x, y, text, anchor = "middle") => svg("text", { x, y, "text-anchor": anchor }, text);

function picture(url, description, cuts = 0) {
  const left = (WIDTH - HEIGHT) / 2;
  const lines = range(cuts)
    .map((i) => (i * HEIGHT) / cuts)
    .map((d) => `M${left + d} 0v${HEIGHT}M${left} ${d}h${HEIGHT}`);
  const image = svg("image", { href: url, width: WIDTH, height: HEIGHT });
  return drawing(
    WIDTH,
    HEIGHT,
    description,
    image,
    cuts > 0 && svg("path", { class: "cuts", d: lines.join("") }),
  );
}

/** Each number of the state on its own line from −1 to 1, with the bin that it falls in. */
function rulers({ scaled, bins }) {
  const x = scale([-1, 1], [16, 244]);
  const rows = scaled.map((value, i) => {
    const [at, y] = [x(Math.max(-1.1, Math.min(1.1, value))), 50 + 42 * i];
    return [
      svg("line", { x1: x(-1), x2: x(1), y1: y, y2: y, stroke: "var(--muted)" }),
      svg("circle", { cx: at, cy: y, r: 6, fill: "var(--state)" }),
      label(at, y - 12, fixed(value)),
      set(label(WIDTH, y + 5, `bin ${bins[i]}`, "end"), { "font-weight": 600 }),
    ];
  });
  const ends = [-1, 0, 1].map((end) => set(label(x(end), 14, fixed(end, 0)), { fill: "var(--muted)" }));
  return drawing(WIDTH, 26 + 42 * scaled.length, `Bins ${bins.join(", ")}`, ends, rows);
}

function curves(lines, description) {
  const [low, high] = [Math.min(...lines.flat()), Math.max(...lines.flat())];
  const [x, y] = [scale([0, lines[0].length - 1], [42, WIDTH - 4]), scale([low, high], [HEIGHT - 26, 10])];
  return drawing(
    WIDTH,
    HEIGHT,
    description,
    [low, high].map((end) => [
      svg("line", { x1: 42, x2: WIDTH, y1: y(end), y2: y(end), stroke: "var(--rule)" }),
      label(36, y(end) + 4, fixed(end), "end"),
    ]),
    lines.map((line, i) =>
      svg("polyline", {
        class: "curve",
        points: line.map((value, step) => `${x(step).toFixed(1)},${y(value).toFixed(1)}`).join(" "),
        "stroke-dasharray": DASHES[i % DASHES.length],
      }),
    ),
    label(WIDTH / 2 + 20, HEIGHT - 4, `${lines[0].length} steps; one line for each dimension`),
  );
}

/** For each stage: the robot's side, the model's side, and what joins them. */
function stages({ picture: raw, square, patch, state, prompt, model, robot, relative }) {
  const cuts = square.side / patch;
  const role = (piece) => (/^-?\d+$/.test(piece) ? "state" : "text");
  return [
    [
      picture(raw.url, "The camera's picture"),
      picture(square.url, "The same picture, square and cut into patches", cuts),
      `${raw.shape[1]} × ${raw.shape[0]} pixels from 0 to 255 become ${square.side} × ${square.side} ` +
        `from −1 to 1, in ${cuts * cuts} patches.`,
    ],
    [
      html("pre", {}, `[${state.raw.map((value) => fixed(value, 3)).join(", ")}]`),
      rulers(state),
      "The statistics rescale each number, and it falls into one of 256 bins.",
    ],
    [
      html("pre", {}, prompt.text),
      chips(prompt.pieces.map((piece) => ({ text: piece.replaceAll("\n", "\\n"), role: role(piece) }))),
      `The task and the bins are written into one sentence, which becomes ${prompt.ids.length} tokens.`,
    ],
    [
      curves(robot, "The chunk in the robot's units"),
      curves(model, "The chunk in the model's units"),
      `On the way back, the statistics undo the scaling${relative ? ", and the present position is added" : ""}.`,
    ],
  ];
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const side = (title, body) => html("div", {}, html("div", { class: "heading" }, title), body);
  const pages = stages(data).map(([robot, model, note]) =>
    html(
      "div",
      { class: "page" },
      html("div", { class: "panels" }, side("The robot's side", robot), side("The model's side", model)),
      html("p", { class: "note" }, note),
    ),
  );
  root.append(
    controls(choice(figure, "stage", { label: "Stage", options: STAGES, showLabel: false })),
    ...pages,
  );
  watch(() => pages.forEach((page, i) => set(page, { hidden: i !== state.stage })));
}
