import { controls } from "./lib/controls.js";
import { scrubber } from "./lib/episode.js";
import { transcript } from "./lib/transcript.js";

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const view = transcript(data.art);
  root.append(view.element, controls(scrubber(figure, data)));
  watch(() => view.show(data, state.step));
}
