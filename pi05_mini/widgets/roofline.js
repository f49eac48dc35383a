import { choice, controls, slider } from "./lib/controls.js";
import { drawing, fill, html, scale, svg } from "./lib/dom.js";
import { duration } from "./lib/duration.js";

const STAGES = [
  ["Vision", "image"],
  ["Backbone", "text"],
  ["Expert", "action"],
];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 312, 26, 212];
const muted = { fill: "var(--muted)" };

function roof({ flops, bandwidth }, stages) {
  const top = Math.ceil(Math.log10(flops) + 0.2);
  const low = Math.floor(Math.log10(flops / bandwidth)) - 1;
  const x = (value) => scale([low, 3.5], [LEFT, RIGHT])(Math.log10(value));
  const y = (value) => scale([top - 3, top], [BOTTOM, TOP])(Math.log10(value));
  const decades = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => 10 ** (from + i));
  const ridge = flops / bandwidth;
  const start = Math.max(10 ** low, 10 ** (top - 3) / bandwidth);
  const label =
    "The roofline: speed against operations for each byte read. It rises, then is flat. Each stage is a dot on it.";
  return drawing(
    320,
    252,
    label,
    svg("text", { y: 13, ...muted }, "Best speed, in TFLOP a second"),
    decades(top - 3, top).map((value) => [
      svg("path", { d: `M${LEFT} ${y(value)}H${RIGHT}`, stroke: "var(--rule)" }),
      svg(
        "text",
        { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end", "font-size": 11, ...muted },
        String(value / 1e12),
      ),
    ]),
    decades(low, 3).map((value) =>
      svg(
        "text",
        { x: x(value), y: BOTTOM + 15, "text-anchor": "middle", "font-size": 11, ...muted },
        String(value),
      ),
    ),
    svg(
      "text",
      { x: (LEFT + RIGHT) / 2, y: 247, "text-anchor": "middle", ...muted },
      "FLOPs for each byte read",
    ),
    svg("path", {
      class: "outline",
      d: `M${x(start)} ${y(start * bandwidth)}L${x(ridge)} ${y(flops)}H${RIGHT}`,
    }),
    svg("path", {
      d: `M${x(ridge)} ${y(flops)}V${BOTTOM}`,
      stroke: "var(--muted)",
      "stroke-dasharray": "2 3",
    }),
    svg(
      "text",
      { x: x(ridge) - 5, y: BOTTOM - 6, "text-anchor": "end", "font-size": 12, ...muted },
      "memory",
    ),
    svg("text", { x: x(ridge) + 5, y: BOTTOM - 6, "font-size": 12, ...muted }, "arithmetic"),
    stages.map(([intensity, rate], i) => {
      const [name, role] = STAGES[i];
      const place = i === 0 ? { dy: -10, dx: 4 } : { dy: i === 1 ? 20 : 36, dx: 14 };
      const at = { x: x(intensity), y: y(rate) };
      return [
        svg("circle", { cx: at.x, cy: at.y, r: 6, fill: `var(--${role})`, stroke: "var(--paper)" }),
        svg(
          "text",
          {
            ...at,
            ...(i === 2 ? { dy: rate < flops ? 20 : 36 } : { ...place, "text-anchor": "end" }),
            fill: `var(--${role})`,
            "font-weight": 600,
          },
          name,
        ),
      ];
    }),
  );
}

function bars({ stages, floor }) {
  const width = scale([0, Math.max(...stages.flatMap((stage) => stage.slice(2)))], [0, 172]);
  const rows = stages.map(([, , ...times], i) =>
    svg(
      "g",
      { transform: `translate(0 ${42 + 72 * i})` },
      svg("text", { y: 8, fill: `var(--${STAGES[i][1]})`, "font-weight": 600 }, STAGES[i][0]),
      ["arithmetic", "reading"].map((name, j) => {
        const sets = times[j] === Math.max(...times);
        const [y, style] = [15 + 21 * j, sets ? { "font-weight": 700 } : muted];
        return [
          svg("text", { y: y + 13, ...style }, name),
          svg("rect", {
            x: 80,
            y,
            width: Math.max(1, width(times[j])),
            height: 17,
            fill: `var(--${STAGES[i][1]})`,
            opacity: sets ? 1 : 0.3,
          }),
          svg("text", { x: 85 + width(times[j]), y: y + 13, ...style }, duration(times[j])),
        ];
      }),
    ),
  );
  const label = `Each stage's time for arithmetic and for reading. The longer of each pair counts: ${duration(floor)} in all.`;
  return drawing(
    320,
    252,
    label,
    svg(
      "text",
      { y: 16, "font-size": 17, "font-weight": 700, class: "floor" },
      `At least ${duration(floor)} a chunk`,
    ),
    rows,
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const panels = html("div", { class: "panels" });
  root.append(
    panels,
    controls(choice(figure, "device", { label: "Device", options: data.devices.map(({ name }) => name) })),
    controls(
      slider(figure, "cameras", { label: "Cameras", values: data.cameras }),
      slider(figure, "text", { label: "Text tokens", values: data.text }),
      slider(figure, "steps", { label: "Euler steps", values: data.steps }),
    ),
  );
  watch(() => {
    const device = data.devices[state.device];
    const found = device.cases[[state.cameras, state.text, state.steps].join()];
    fill(panels, roof(device, found.stages), bars(found));
  });
}
