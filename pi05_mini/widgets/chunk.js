import { controls } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";
import { beads, columns } from "./lib/draft.js";
import { scrubber } from "./lib/episode.js";
import { frameOf, kitchen } from "./lib/kitchen.js";
import { tokenPicker } from "./lib/tokens.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const [view, numbers] = [kitchen(data.art), html("div")];
  root.append(
    tokenPicker(figure, "command", { label: "Command", tokens: data.runs.map((run) => run.command) }),
    html("div", { class: "panels" }, view.element, numbers),
    controls(scrubber(figure, data.runs[0])),
  );
  watch(() => {
    const { film, chunk } = data.runs[state.command];
    view.show(frameOf(film, state.step));
    fill(view.overlay, beads(chunk.slice(state.step)));
    fill(numbers, columns(chunk, { chosen: state.step - 1 }));
  });
}
