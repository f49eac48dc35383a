import { choice, controls } from "./lib/controls.js";
import { drawing, fill, html, percent, svg } from "./lib/dom.js";
import { gallery } from "./lib/gallery.js";
import { tokenPicker } from "./lib/tokens.js";

const FULL_LIGHT = 0.3; // the weight at which a patch is not dimmed at all

/** One unit square for each patch. `style(brightness)` gives its attributes. */
function squares(weights, style) {
  const side = Math.sqrt(weights.length);
  return weights.map((weight, i) => {
    const box = { x: i % side, y: Math.floor(i / side), width: 1, height: 1 };
    return svg("rect", { ...box, ...style(Math.min(1, Math.sqrt(weight / FULL_LIGHT))) });
  });
}

/** The picture, dimmed wherever the token does not look. */
function spotlight(photo, weights) {
  const side = Math.sqrt(weights.length);
  const veil = squares(weights, (light) => ({ fill: "black", opacity: (0.68 * (1 - light)).toFixed(2) }));
  const figures = weights.map((weight, i) => {
    const at = { x: ((i % side) * 320) / side + 3, y: (Math.floor(i / side) * 320) / side + 14 };
    return weight >= 0.05 && svg("text", { class: "share", fill: "white", ...at }, percent(weight));
  });
  return drawing(
    320,
    320,
    "The kitchen, lit where the chosen token looks",
    svg("image", { href: photo, width: 320, height: 320 }),
    svg("g", { transform: `scale(${320 / side})`, "shape-rendering": "crispEdges" }, veil),
    figures,
  );
}

function thumbnail(weights) {
  const side = Math.sqrt(weights.length);
  return drawing(side, side, "", squares(weights, (light) => ({ fill: "var(--image)", opacity: light.toFixed(2) })));
}

/** The prompt's tokens, to pick from. The buttons are rebuilt whenever the reading changes. */
function prompt({ state, watch }) {
  const element = html("div");
  let markChosen;
  const latest = { state, watch: (update) => (markChosen = update) };
  watch(() => {
    const { tokens } = state.reading;
    fill(element, tokenPicker(latest, "word", { label: "The token that asks", tokens }));
    state.word = Math.min(state.word, tokens.length - 1);
  }, ["reading"]);
  watch(() => markChosen());
  return element;
}

/** All that is drawn follows from `state.reading`: `{ photo, tokens, weights }`, weights being layers × h × T × P. */
export default function draw(figure) {
  const { root, data, state, watch } = figure;
  watch(() => (state.reading = { photo: data.photo, ...data.readings[state.command] }), ["command"]);
  const layers = state.reading.weights;
  const names = layers.flatMap((heads, layer) => heads.map((_, head) => `${layer + 1}·${head + 1}`));
  const heads = gallery(figure, "head", { label: "Layer and head", names, columns: layers[0].length });
  heads.element.style.maxWidth = `${(265 * layers[0].length) / layers.length}px`; // about as tall as the picture
  const [large, note] = [html("div"), html("p", { class: "note", "aria-live": "polite" })];
  const options = data.readings.map(({ command }) => command);
  root.append(
    controls(choice(figure, "command", { label: "Command", options, showLabel: false })),
    prompt(figure),
    html("div", { class: "panels" }, large, html("div", {}, html("div", { class: "heading" }, "Every layer · head"), heads.element)),
    note,
  );
  watch(() => {
    const { photo, tokens, weights } = state.reading;
    const maps = weights.flat().map((rows) => rows[state.word]);
    fill(large, spotlight(photo, maps[state.head]));
    heads.frames.forEach((frame, i) => fill(frame, thumbnail(maps[i])));
    const [layer, head] = names[state.head].split("·");
    const share = maps[state.head].reduce((sum, weight) => sum + weight);
    fill(note, `In layer ${layer}, head ${head}, “${tokens[state.word].text}” gives ${percent(share)} of its weight to the picture and ${percent(Math.max(0, 1 - share))} to the prompt.`);
  });
}
