import { choice, controls } from "./lib/controls.js";
import { fill, fixed, html, range, scale, svg } from "./lib/dom.js";
import { ahead, saying, scrubber } from "./lib/episode.js";
import { frameOf, kitchen, trail } from "./lib/kitchen.js";
import { graph, laneTitle, timeline } from "./lib/lanes.js";
import { chip } from "./lib/tokens.js";

const lastStep = ({ film }) => film.poses.length - 1;
const took = (seconds) => `${fixed(1000 * seconds, 0)} ms`;

function lanesOf(run, x, art) {
  const subtask = ([start, text], i) => {
    const end = run.said[i + 1]?.[0] ?? lastStep(run);
    const [left, width] = [x(start), x(end) - x(start)];
    const thing = run.film.names.find((name) => name && text.includes(name));
    const size = Math.min(width, 26);
    return [
      end > start && [
        svg("rect", { x: left, y: 20, width: width - 1, height: 46, fill: "var(--subtask)", opacity: 0.15 }),
        thing &&
          svg("image", {
            href: art.things[thing],
            x: left + (width - size) / 2,
            y: 22,
            width: size,
            height: 26,
          }),
        svg(
          "text",
          { x: left + width / 2, y: 61, "text-anchor": "middle", "font-size": 11 },
          text.split(" ")[0],
        ),
        svg("rect", { x: left, y: 92, width: width - 1, height: 18, fill: "var(--action)", opacity: 0.15 }),
        svg("rect", { x: left, y: 92, width: 3, height: 18, fill: "var(--action)" }),
      ],
      svg("rect", { x: left, y: 20, width: 3, height: 46, fill: "var(--subtask)" }),
    ];
  };
  const ticks = range(lastStep(run)).map((step) => `M${x(step).toFixed(2)} 136v14`);
  const degrees = scale([-180, 135], [282, 176]);
  const [shoulder, elbow] = run.angles;
  return [
    laneTitle(13, "Planner: one subtask a second"),
    laneTitle(85, "Expert: one chunk a second"),
    laneTitle(129, `Controller: ${run.hz} actions a second`),
    laneTitle(170, "Joint angles: shoulder ——  elbow - - -"),
    run.said.map(subtask),
    svg("path", { d: ticks.join(""), stroke: "var(--action)", "stroke-width": 0.45 * (x(1) - x(0)) }),
    svg("rect", { x: x(0), y: 176, width: x(lastStep(run)) - x(0), height: 106, fill: "var(--panel)" }),
    graph(shoulder, x, degrees, { stroke: "var(--state)" }),
    graph(elbow, x, degrees, { stroke: "var(--state)", "stroke-dasharray": "4 2.5" }),
  ];
}

function account(run, step) {
  const index = saying(run, step);
  const [[start, text], { plan, flow }] = [run.said[index], run.seconds[index]];
  const [shoulder, elbow] = run.angles.map((angles) => fixed(angles[step], 0));
  return [
    html("div", { class: "chips" }, chip(run.task), "→", chip({ text, role: "subtask" })),
    html(
      "p",
      { class: "note" },
      plan && `Writing this took ${took(plan)}${flow ? `, and drawing its chunk ${took(flow)}` : ""}. `,
      flow ? `${step - start} actions played. ` : "The loop stops. ",
      `Shoulder ${shoulder}°, elbow ${elbow}°.`,
    ),
  ];
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const steps = Math.max(...data.runs.map(lastStep));
  const label = "A timeline. The planner and the expert run once a second, and the controller all the time.";
  const [view, words] = [kitchen(data.art), html("div", { class: "account" })];
  const { element, lanes, x } = timeline(figure, { steps, hz: data.runs[0].hz, height: 284, label });
  root.append(
    html("div", { class: "panels" }, view.element, element),
    words,
    controls(
      scrubber(figure, data.runs[0], steps + 1),
      choice(figure, "run", { label: "Kitchen", options: data.runs.map((_, i) => String(i + 1)) }),
    ),
  );
  watch(() => fill(lanes, lanesOf(data.runs[state.run], x, data.art)), ["run"]);
  watch(() => {
    const run = data.runs[state.run];
    const step = Math.min(state.step, lastStep(run));
    view.show(frameOf(run.film, step));
    fill(view.overlay, trail(ahead(run, step), { dashed: true, width: 3 }));
    fill(words, account(run, step));
  });
}
