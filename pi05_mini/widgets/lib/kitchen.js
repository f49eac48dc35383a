// The kitchen as SVG. It only draws: stage.py ships the art and computes every position.
//
//   const view = kitchen(data.art);          // `stage.art_for(...)`
//   root.append(view.element);
//   view.show(frameOf(data.film, 0));        // `stage.film(...)`; cheap enough to call on every animation frame
//   fill(view.overlay, trail(chunk));
//
// A frame is `{ counter, names, pose }`: a counter's name, each slot's thing ("red mug", or null for none) and one
// row of `stage.pose`. Points are [x, y] from 0 to 1; the drawing is SIZE units wide, so multiply by SIZE to add to it.
// `view.underlay` lies on the things and below the arm (attention), `view.overlay` above all (paths, drag handles).
// `view.pointAt(event)` is the point under a pointer, and `parts(pose)` names a pose's numbers.
// Options: `label` for screen readers; `role: "group"` if the overlay holds controls; `signs: false` hides "sink" etc.
// It needs no style sheet, and looks the same in both themes, as a photograph would.

import { fill, range, set, svg } from "./dom.js";

export const SIZE = 320;
export const PATH_COLOUR = "#e8480f"; // the palette's action colour, made to stand out on any counter

const [SHELL, EDGE, STEEL, DARK, RUBBER] = ["#f7f8fa", "#7d8794", "#c3cad3", "#272c34", "#ff963c"];
const px = (x) => Math.round(10 * SIZE * x) / 10;
const at = ([x, y]) => `translate(${px(x)} ${px(y)})`;
const disc = (r, colour, more) => svg("circle", { r, fill: colour, ...more });
const box = (x, y, width, height, rx, colour, more) =>
  svg("rect", { x, y, width, height, rx, fill: colour, ...more });
const OUTLINED = { stroke: EDGE, "stroke-width": 0.8 };

export function frameOf({ counter, names, unit, poses }, index = 0) {
  return { counter, names, pose: poses[Math.min(index, poses.length - 1)].map((x) => x / unit) };
}

export function parts(pose) {
  const thing = (i) => ({ point: [pose[5 + 3 * i], pose[6 + 3 * i]], held: pose[7 + 3 * i] > 0.5 });
  const things = range((pose.length - 5) / 3).map(thing);
  return { hand: [pose[0], pose[1]], elbow: [pose[2], pose[3]], spread: pose[4], things };
}

/** A path through points such as a chunk's actions, with a pale edge so that it reads on any counter. */
export function trail(points, { colour = PATH_COLOUR, width = 2.4, opacity = 1, dashed = false } = {}) {
  const line = (more) =>
    svg("polyline", { points: points.map(([x, y]) => `${px(x)},${px(y)}`).join(" "), ...more });
  return svg(
    "g",
    {
      fill: "none",
      opacity,
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
      "pointer-events": "none",
    },
    line({ stroke: "#fff", "stroke-opacity": 0.7, "stroke-width": width + 2 }),
    line({ stroke: colour, "stroke-width": width, "stroke-dasharray": dashed && `0.1 ${2.2 * width}` }),
  );
}

/** The outline of a link that lies along the x axis, tapering from radius a to radius b. */
const taper = (length, a, b) =>
  `M0 ${-a}L${length} ${-b}A${b} ${b} 0 0 1 ${length} ${b}L0 ${a}A${a} ${a} 0 0 1 0 ${-a}Z`;

const link = (length, a, b) => [
  svg("path", { d: taper(length, a, b), fill: "#dde2e8", ...OUTLINED }),
  svg("path", { d: taper(length, a - 3, b - 2.5), fill: SHELL }),
  box(0.24 * length, -1.6, 0.44 * length, 3.2, 1.6, STEEL),
  box(0.71 * length, -1.6, 0.07 * length, 3.2, 1.6, RUBBER),
];

const joint = (r) => [
  disc(r, DARK),
  disc(0.74 * r, STEEL),
  disc(0.52 * r, SHELL, OUTLINED),
  range(6).map((i) => disc(0.055 * r, STEEL, { cx: 0.87 * r, transform: `rotate(${60 * i})` })),
];

/** The right-hand finger: a carriage on the rail, and a curved jaw with a rubber pad. */
const finger = () => [
  svg("path", {
    d: "M-3 -18Q6 -16 6 -7V7Q6 16 -3 18Q-5 18 -4 15Q-1 8 -1 0T-4 -15Q-5 -18 -3 -18Z",
    fill: DARK,
  }),
  svg("path", {
    d: "M-3.6 -14Q0.6 0 -3.6 14",
    fill: "none",
    stroke: RUBBER,
    "stroke-width": 2.6,
    "stroke-linecap": "round",
  }),
  box(0.5, -5, 8, 10, 2, STEEL, { stroke: DARK, "stroke-width": 0.9 }),
  disc(1.3, DARK, { cx: 4.5 }),
];

function robot(shoulder) {
  const [upper, fore, upperShadow, foreShadow, left, right] = range(6).map(() => svg("g"));
  const rail = box(0, -1.8, 0, 3.6, 1.8, STEEL, { stroke: DARK, "stroke-width": 0.8 });
  const lamp = disc(2.6, STEEL);
  const gripper = svg("g", {}, rail, fill(left, finger()), fill(right, finger()));
  const wrist = svg("g", {}, disc(7.5, DARK), disc(5.2, SHELL), lamp);
  const base = svg(
    "g",
    { transform: at(shoulder) },
    disc(37, DARK),
    disc(33, "#454c57"),
    disc(27, STEEL, OUTLINED),
  );
  const shadow = svg("g", { opacity: 0.17, transform: "translate(5 8)" }, upperShadow, foreShadow);
  let built = false;

  function move({ hand, elbow, spread, things }) {
    if (!built) {
      const length = px(Math.hypot(elbow[0] - shoulder[0], elbow[1] - shoulder[1]));
      fill(upper, link(length, 16, 12), joint(19));
      fill(fore, link(length, 11, 6), joint(14));
      fill(upperShadow, svg("path", { d: taper(length, 16, 12), fill: "#000" }));
      fill(foreShadow, svg("path", { d: taper(length, 11, 6), fill: "#000" }));
      built = true;
    }
    const lay = (groups, from, to) => {
      const angle = (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;
      for (const group of groups) group.setAttribute("transform", `${at(from)} rotate(${angle.toFixed(2)})`);
    };
    lay([upper, upperShadow], shoulder, elbow);
    lay([fore, foreShadow], elbow, hand);
    for (const group of [gripper, wrist]) group.setAttribute("transform", at(hand));
    set(rail, { x: -px(spread) - 2, width: 2 * px(spread) + 4 });
    right.setAttribute("transform", at([spread, 0]));
    left.setAttribute("transform", `scale(-1 1) ${at([spread, 0])}`);
    lamp.setAttribute("fill", things.some(({ held }) => held) ? "#2fbf62" : EDGE);
  }
  const links = svg("g", { opacity: 0.88 }, upper, fore); // so that nothing is ever quite hidden
  return { shadow, body: svg("g", { "pointer-events": "none" }, base, gripper, links, wrist), move };
}

function sign(name, i, { places, placeDepth }) {
  return svg(
    "g",
    { transform: at([(i + 0.5) / places.length, placeDepth]) },
    box(-17, -6, 34, 14, 7, DARK, { opacity: 0.82 }),
    svg("text", { y: 4.6, fill: "#fff", "font-size": 11, "text-anchor": "middle" }, name),
  );
}

export function kitchen(
  art,
  { label = "The kitchen from above, with the robot's arm", role = "img", signs = true } = {},
) {
  const whole = { width: SIZE, height: SIZE };
  const [top, arm] = [svg("image", whole), robot(art.shoulder)];
  const [lying, carried, underlay, overlay] = range(4).map(() => svg("g"));
  const element = svg(
    "svg",
    {
      class: "kitchen",
      viewBox: `0 0 ${SIZE} ${SIZE}`,
      role,
      "aria-label": label,
      style: "border-radius:8px;overflow:hidden",
    },
    [
      top,
      svg("image", { ...whole, href: art.fixtures }),
      signs && art.places.map((name, i) => sign(name, i, art)),
    ],
    [lying, underlay, arm.shadow, carried, arm.body, overlay],
  );
  const side = px(art.thingSize);
  const sprite = (name) =>
    svg("image", { href: art.things[name], x: -side / 2, y: -side / 2, width: side, height: side });
  let [shownCounter, shownNames, sprites] = [null, null, []];

  function show({ counter, names, pose }) {
    if (counter !== shownCounter) top.setAttribute("href", art.counters[(shownCounter = counter)]);
    if (names.join() !== shownNames) {
      shownNames = names.join();
      sprites = names.map((name) => name && sprite(name));
      [lying, carried].forEach((layer) => fill(layer));
    }
    const now = parts(pose);
    now.things.forEach(({ point, held }, i) => {
      if (!sprites[i]) return;
      const layer = held ? carried : lying;
      if (sprites[i].parentNode !== layer) layer.append(sprites[i]);
      sprites[i].setAttribute("transform", at(point));
    });
    arm.move(now);
  }

  function pointAt({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }
  return { element, underlay, overlay, show, pointAt };
}
