import { button, choice, controls } from "./lib/controls.js";
import { fill, html, set } from "./lib/dom.js";
import { exhibit } from "./lib/exhibits.js";

const MODELS = { ours: "Our small model", released: "The released π0.5" };
const NOTICES = {
  ours: "Shapes, sizes and values are all our small model's.",
  released:
    "Shapes and sizes are the released model's. The pictures, words and values are still our small model's, " +
    "and so is pass 1, which the released code leaves out.",
};

// Each box's tier, its first column of three, and how many columns it takes.
const PLACES = {
  picture: [0, 1, 1],
  words: [0, 2, 1],
  state: [0, 3, 1],
  vision: [1, 1, 1],
  table: [1, 2, 2],
  row: [2, 1, 3],
  backbone: [3, 1, 3],
  last: [4, 1, 1],
  scores: [5, 1, 1],
  subtask: [6, 1, 1],
  cache: [4, 2, 1],
  noise: [4, 3, 1],
  expert: [5, 2, 2],
  actions: [6, 2, 2],
};
const [FIRST_IN_LANE, LAST_TIER] = [4, 6];

// A tier is four rows of the grid.
const [HEADING, BOX, DRAWER, ARROW] = [1, 2, 3, 4];
const rowOf = (tier, part) => 4 * tier + part;
const area = (row, column, columns, lastRow = row) =>
  `grid-area: ${row} / ${column} / ${lastRow + 1} / span ${columns}`;

const whole = (number) => number.toLocaleString("en");
const pass = (number) => html("span", { class: "pass" }, number);

const shapeOf = (axes = []) =>
  axes.map(([length, name], i) => [
    i > 0 && " ",
    html("span", {}, i > 0 && "× ", html("b", {}, whole(length)), ` ${name}`),
  ]);

/** An arrow leaves every box above the last tier. The backbone sends one to each clock. */
function arrows() {
  const arrow = (tier, column, columns) =>
    html("div", { class: "arrow", style: area(rowOf(tier, ARROW), column, columns) });
  return Object.entries(PLACES).map(([name, [tier, column, columns]]) => {
    if (name === "backbone") return [arrow(tier, 1, 1), arrow(tier, 2, 1)];
    return tier < LAST_TIER && arrow(tier, column, columns);
  });
}

/** A tinted lane for one clock, and its heading. */
function lane(role, column, columns, ...heading) {
  const top = rowOf(FIRST_IN_LANE, HEADING);
  const style = area(top, column, columns, rowOf(LAST_TIER, BOX));
  return [
    html("div", { class: "lane", "data-role": role, style }),
    html("div", { class: "clock", "data-role": role, style: area(top, column, columns) }, heading),
  ];
}

/** The line from the subtask, up the side and over the top, into the words. */
const wayBack = () => [
  html("div", { class: "way-up", style: area(1, 1, 1, rowOf(LAST_TIER, BOX)) }),
  html("div", { class: "way-in", style: area(1, 2, 1) }),
  html("div", { class: "way-label", style: area(1, 1, 3) }, "The subtask goes back in, in place of the task"),
];

function closedBox({ data, state, watch, live }, name) {
  const { title, role, job, glimpse, chapters } = data.boxes[name];
  const [tier, column, columns] = PLACES[name];
  const [shape, size] = ["shape", "size"].map((kind) => html("span", { class: kind }));
  const box = html(
    live ? "button" : "div",
    { class: "box", "data-box": name, "data-role": role, style: area(rowOf(tier, BOX), column, columns) },
    html(
      "span",
      { class: "name" },
      html("b", {}, title),
      " ",
      html("span", {}, `ch. ${chapters.map(({ number }) => number).join(", ")}`),
    ),
    html("span", { class: "job" }, job),
    set(exhibit(glimpse, title, data.picture), { "aria-hidden": true }),
    size,
    shape,
  );
  box.classList.toggle("wide", columns > 1);
  box.classList.toggle("learned", name in data.models.ours.parameters);
  watch(() => {
    const { shapes, parameters, builds } = data.models[state.model];
    fill(shape, shapeOf(shapes[name]));
    const facts = name in parameters ? [...builds[name], `${whole(parameters[name])} parameters`] : [];
    fill(
      size,
      facts.map((fact, i) => [html("span", {}, fact, i < facts.length - 1 && ","), " "]),
    );
  }, ["model"]);
  if (live) set(box, { type: "button" });
  return box;
}

function listing({ name, path, markup }, i) {
  const code = html("pre", { tabindex: 0 });
  code.innerHTML = markup; // Pygments has escaped the source
  return html(
    "details",
    { class: "pi05-source", open: i === 0 },
    html("summary", { class: "path" }, html("b", {}, name), ` in ${path}`),
    html("div", { class: "highlight" }, code),
  );
}

/** Only the site knows where its chapters are. A notebook names the file. */
const chapterLink = ({ number, file, title }, assets) =>
  assets
    ? html("a", { href: new URL(`../chapters/${file}.html`, assets) }, `Chapter ${number}: ${title}`)
    : html("span", {}, `Chapter ${number}: ${title} (${file}.ipynb)`);

function openBox({ data, state, assets }, name, close) {
  const { title, role, story, released, exhibits, code, chapters } = data.boxes[name];
  const shown = Object.entries(exhibits).map(([heading, values]) =>
    html("div", {}, html("div", { class: "heading" }, heading), exhibit(values, heading, data.picture)),
  );
  const style = area(rowOf(PLACES[name][0], DRAWER), 1, 3);
  return html(
    "div",
    { class: "drawer", role: "region", "aria-label": title, "data-role": role, style },
    html("div", { class: "name" }, html("b", {}, title), button("Close", close)),
    html("p", { class: "note" }, story),
    state.model === "released" &&
      html(
        "p",
        { class: "note" },
        released && [html("b", {}, "The released model. "), `${released} `],
        html("b", {}, "The values below are our small model's."),
      ),
    html("div", { class: "exhibits" }, shown),
    html("div", { class: "listings" }, code.map(listing)),
    html(
      "div",
      { class: "chapters" },
      chapters.map((chapter) => chapterLink(chapter, assets)),
    ),
  );
}

function diagram(figure) {
  const { state, watch, live } = figure;
  const boxes = Object.fromEntries(Object.keys(PLACES).map((name) => [name, closedBox(figure, name)]));
  const inOrder = Object.values(boxes);
  const before = (name) => inOrder.indexOf(boxes[name]);
  const element = html(
    "div",
    { class: "diagram" },
    inOrder.slice(0, before("last")),
    lane("subtask", 1, 1, pass(1), html("b", {}, " Slow clock: "), "say what to do"),
    inOrder.slice(before("last"), before("cache")),
    lane("action", 2, 2, pass(2), html("b", {}, " Fast clock: "), "read that subtask, and move"),
    inOrder.slice(before("cache")),
    wayBack(),
    arrows(),
  );
  if (!live) return element;

  /** A drawer that closes above the box would pull it from under the reader's finger. */
  function toggle(name) {
    const top = () => boxes[name].getBoundingClientRect().top;
    const was = top();
    state.opened = state.opened === name ? "" : name;
    scrollBy({ top: top() - was, behavior: "instant" });
    boxes[name].focus();
  }
  for (const [name, box] of Object.entries(boxes)) set(box, { onclick: () => toggle(name) });
  set(element, { onkeydown: ({ key }) => key === "Escape" && state.opened && toggle(state.opened) });
  watch(() => {
    const { opened } = state;
    element.querySelector(".drawer")?.remove();
    for (const [name, box] of Object.entries(boxes)) set(box, { "aria-expanded": name === opened });
    boxes[opened]?.after(openBox(figure, opened, () => toggle(opened)));
  });
  return element;
}

function parameterTable({ boxes, models }) {
  const row = (title, pick) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, title),
      Object.values(models).map((model) => html("td", {}, whole(pick(model)))),
    );
  const headings = ["Parameters", "Ours", "Released"].map((text) => html("th", { scope: "col" }, text));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, headings)),
    html(
      "tbody",
      {},
      Object.keys(models.ours.parameters).map((name) =>
        row(boxes[name].title, (model) => model.parameters[name]),
      ),
      row("In all", (model) => model.total),
    ),
  );
}

const key = () =>
  html(
    "p",
    { class: "note key" },
    "The four stacked boxes hold all the parameters, the numbers that training sets. ",
    "A box's last line is the shape of what leaves it. Boxes that both passes go through show the second. ",
    "The first is the slow clock because it need not run for every chunk. The paper's model has it too, ",
    "but the released code does not.",
  );

/** The site's print styles leave out everything but a figure that is marked in this way. */
function printAlone(root) {
  const element = root.closest("figure");
  set(element, { "data-print-alone": true });
  addEventListener("afterprint", () => set(element, { "data-print-alone": false }), { once: true });
  print();
}

export default function draw(figure) {
  const { root, data, state, watch, assets } = figure;
  const notice = html("p", { class: "note notice", "aria-live": "polite" });
  root.append(
    html("div", { class: "printed-title" }, "π0.5 on one page"),
    controls(
      choice(figure, "model", {
        label: "Whose shapes and sizes",
        options: Object.values(MODELS),
        values: Object.keys(MODELS),
        showLabel: false,
      }),
      assets && button("Print", () => printAlone(root)),
    ),
    notice,
    diagram(figure),
    html("div", { class: "panels" }, key(), parameterTable(data)),
  );
  watch(() => fill(notice, NOTICES[state.model]), ["model"]);
}
