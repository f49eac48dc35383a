// Small pictures of what is inside the model. Python says which kind each is, in model_values.py.

import { drawing, fixed, html, range, scale, set, svg } from "./dom.js";
import { chip, chips } from "./tokens.js";

const SIDE = 72;
const SHADES = 8;
const DASHES = ["none", "5 2.5", "1.5 2.5"];

const point = (x, y) => `${x.toFixed(1)},${y.toFixed(1)}`;

const photo = (url, label, ...marks) =>
  drawing(SIDE, SIDE, label, svg("image", { href: url, width: SIDE, height: SIDE }), marks);

const captioned = (element, caption) => html("span", {}, element, caption);

function picture({ cuts = 0, route }, label, url) {
  const lines = range(cuts)
    .slice(1)
    .map((i) => `M${(i * SIDE) / cuts} 0v${SIDE}M0 ${(i * SIDE) / cuts}h${SIDE}`);
  const points = route?.map(([x, y]) => point(SIDE * x, SIDE * y)).join(" ");
  const end = route?.at(-1).map((place) => SIDE * place);
  const trail = (kind) =>
    svg("g", { class: kind }, svg("polyline", { points }), svg("circle", { cx: end[0], cy: end[1], r: 9 }));
  return photo(
    url,
    label,
    cuts > 0 && svg("path", { class: "cuts", d: lines.join("") }),
    route && [trail("halo"), trail("route")],
  );
}

/** The picture once for each layer, darkened where the layer looks least. */
function gaze({ layers }, label, url) {
  const across = Math.sqrt(layers[0].length);
  const size = SIDE / across;
  const shade = (weight, i) =>
    svg("rect", {
      x: size * (i % across),
      y: size * Math.floor(i / across),
      width: size,
      height: size,
      "fill-opacity": (0.8 * (1 - weight)).toFixed(2),
    });
  return layers.map((weights, i) =>
    captioned(photo(url, `${label}: layer ${i + 1}`, weights.map(shade)), `layer ${i + 1}`),
  );
}

/** Thousands of cells, as one path for each colour and shade. */
function grid({ strength, roles }, label) {
  const paths = new Map();
  strength.forEach((row, y) =>
    row.forEach((value, x) => {
      const key = `${roles[x]} ${Math.round(SHADES * value) / SHADES}`;
      paths.set(key, `${paths.get(key) ?? ""}M${x} ${y}h.85v1h-.85z`);
    }),
  );
  const cells = [...paths].map(([key, d]) => {
    const [role, opacity] = key.split(" ");
    return svg("path", { d, fill: `var(--${role})`, "fill-opacity": opacity });
  });
  return set(drawing(roles.length, strength.length, label, cells), { preserveAspectRatio: "none" });
}

function spikes({ values }, label) {
  const largest = Math.max(...values.map(Math.abs));
  const lines = values.map((value, i) => `M${i + 0.5} 0v${(-value / largest).toFixed(2)}`);
  return set(drawing(values.length, 2, label, svg("path", { d: lines.join("") })), {
    viewBox: `0 -1 ${values.length} 2`,
    preserveAspectRatio: "none",
  });
}

function curves({ chunks, labels }, label) {
  const all = chunks.flat(2);
  const x = scale([0, chunks[0][0].length - 1], [1, 99]);
  const y = scale([Math.min(...all), Math.max(...all)], [57, 3]);
  const line = (values, i) =>
    svg("polyline", {
      points: values.map((value, step) => point(x(step), y(value))).join(" "),
      "stroke-dasharray": DASHES[i],
    });
  return chunks.map((lines, i) =>
    captioned(
      set(drawing(100, 60, `${label} ${labels[i]}`, lines.map(line)), { preserveAspectRatio: "none" }),
      labels[i],
    ),
  );
}

const bars = ({ labels, shares, roles }) =>
  labels.map((text, i) => [
    html("span", {}, text),
    html("span", { class: "share", "data-role": roles[i], style: `--share: ${100 * shares[i]}%` }),
    html("span", {}, `${fixed(100 * shares[i], 1)}%`),
  ]);

const KINDS = {
  picture,
  gaze,
  grid,
  spikes,
  curves,
  bars,
  chips: ({ rows }) => rows.map(chips),
  numbers: ({ values, more }) => values.map((value) => fixed(value)).join(", ") + (more ? ", …" : ""),
  text: ({ text }) => text,
  passes: ({ commands }) =>
    commands.map((command, i) => [html("span", { class: "pass" }, i + 1), chip(command)]),
};

/** `label` describes it to a screen reader, and `url` is the camera's picture. */
export const exhibit = (values, label, url) =>
  html("div", { class: "exhibit", "data-kind": values.kind }, KINDS[values.kind](values, label, url));
