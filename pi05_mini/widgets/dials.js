import { controls, slider } from "./lib/controls.js";
import { drawing, fill, fixed, html, range, svg } from "./lib/dom.js";

const RADIUS = 42;

function dials({ pairs, hands }, positions) {
  const dial = (pair, i) => {
    const [cx, cy] = [53 + 107 * i, 58];
    const hand = (name, which) => {
      const [a, b] = hands[which][positions[which]][i];
      const reach = (RADIUS - 6) / Math.hypot(a, b);
      const [x, y] = [cx + a * reach, cy - b * reach];
      return svg(
        "g",
        { class: name },
        svg("line", { x1: cx, y1: cy, x2: x, y2: y }),
        svg("circle", { cx: x, cy: y, r: 9 }),
        svg("text", { x, y: y + 3.5, "text-anchor": "middle", fill: "var(--paper)" }, name),
      );
    };
    return [
      svg("circle", { cx, cy, r: RADIUS + 6, fill: "var(--panel)", stroke: "var(--rule)" }),
      ["q", "k"].map(hand),
      svg("text", { x: cx, y: 126, "text-anchor": "middle", fill: "var(--muted)" }, `pair ${pair + 1}`),
    ];
  };
  return drawing(
    320,
    132,
    "Three dials, each with a hand for the query and one for the key",
    pairs.map(dial),
  );
}

/** The places in the row, with the two tokens on theirs, and the score between them. */
function row({ scores }, [query, key]) {
  const x = (position) => 10 + (300 * position) / (scores.length - 1);
  const marker = (name, position, y) =>
    svg(
      "g",
      { class: name },
      svg("line", { x1: x(position), x2: x(position), y1: 44, y2: y }),
      svg("circle", { cx: x(position), cy: y, r: 9 }),
      svg("text", { x: x(position), y: y + 3.5, "text-anchor": "middle", fill: "var(--paper)" }, name),
    );
  return drawing(
    320,
    132,
    `The key stands at ${key} and the query at ${query}`,
    range(scores.length).map((i) => svg("circle", { cx: x(i), cy: 44, r: 2.5, fill: "var(--muted)" })),
    marker("q", query, 20),
    marker("k", key, 68),
    svg(
      "text",
      { class: "score", x: 160, y: 114, "text-anchor": "middle", "font-size": 20 },
      `score ${fixed(scores[query][key])}`,
    ),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const panels = html("div", { class: "panels" });
  root.append(
    panels,
    controls(
      slider(figure, "start", { label: "Move both", max: data.reach }),
      slider(figure, "gap", { label: "Move apart", max: data.reach }),
    ),
  );
  watch(() => {
    const positions = [state.start + state.gap, state.start];
    fill(panels, dials(data, positions), row(data, positions));
  });
}
