// A timeline for figures that play `state.step`: a time axis, and a cursor that follows a press or a drag.

import { clamp, drawing, range, scale, svg } from "./dom.js";

const [WIDTH, AXIS] = [320, 22];

export const laneTitle = (y, text) => svg("text", { class: "heading", y, fill: "var(--muted)" }, text);

/** `x` maps a step to its place. Fill `lanes`, which is `height` units high, with the content. */
export function timeline({ state, watch }, { steps, hz, height, label }) {
  const x = scale([0, steps], [8, WIDTH - 10]);
  const every = Math.ceil(steps / hz / 10);
  const tick = (i) =>
    svg(
      "text",
      { x: x(i * every * hz), y: height + 16, "text-anchor": "middle", fill: "var(--muted)" },
      i ? String(i * every) : "0 s",
    );
  const lanes = svg("g");
  const cursor = svg("line", { y1: 18, y2: height + 2, stroke: "var(--ink)", "stroke-width": 1.5 });
  const element = drawing(
    WIDTH,
    height + AXIS,
    label,
    range(Math.floor(steps / hz / every) + 1).map(tick),
    lanes,
    cursor,
  );

  function seek({ buttons, clientX }) {
    const { left, width } = element.getBoundingClientRect();
    const step = scale([x(0), x(steps)], [0, steps])((WIDTH * (clientX - left)) / width);
    if (buttons) state.step = clamp(Math.round(step), 0, steps);
  }
  for (const type of ["pointerdown", "pointermove"]) element.addEventListener(type, seek);
  element.setAttribute("style", "cursor:ew-resize;touch-action:pan-y;user-select:none;overflow:visible");
  watch(() => cursor.setAttribute("transform", `translate(${x(state.step).toFixed(1)})`), ["step"]);
  return { element, lanes, x };
}

/** A line through one value for each step. */
export const graph = (values, x, y, attributes) =>
  svg("polyline", {
    points: values.map((value, step) => `${x(step).toFixed(1)},${y(value).toFixed(1)}`).join(" "),
    fill: "none",
    "stroke-width": 1.6,
    "stroke-linejoin": "round",
    ...attributes,
  });
