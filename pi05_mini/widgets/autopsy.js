import { choice, controls } from "./lib/controls.js";
import { fill, html } from "./lib/dom.js";
import { scrubber } from "./lib/episode.js";
import { transcript } from "./lib/transcript.js";

const REASONS = {
  planner:
    "With the teacher planning, the same motion succeeds. With the teacher moving, the same planner fails.",
  motion:
    "With the teacher moving, the same planner succeeds. With the teacher planning, the same motion fails.",
  both: "It fails with the teacher planning, and again with the teacher moving.",
};
const CULPRITS = { planner: "the planner", motion: "the motion", both: "both" };

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const view = transcript(data.art);
  const episode = () => data.cases[state.case].episodes[state.team];
  const [time, note] = [controls(), html("p", { class: "note", "aria-live": "polite" })];
  const options = ["None", "For the planner", "For the motion"];
  const swap = controls(choice(figure, "team", { label: "Teacher", options }));
  root.append(
    controls(choice(figure, "case", { label: "Failure", options: data.cases.map((_, i) => String(i + 1)) })),
    view.element,
    time,
    controls(
      choice(figure, "guess", {
        label: "Who failed?",
        options: ["The planner", "The motion", "Both"],
        values: Object.keys(CULPRITS),
      }),
    ),
    note,
    swap,
  );
  watch(() => view.show(episode(), state.step), ["step", "case", "team"]);
  let opened = false; // until then, what Python has set stands
  watch(() => opened && Object.assign(state, { guess: "", team: 0 }), ["case"]);

  // Each recording has its own length, and so its own scrubber. It opens on the last frame.
  const scrubbers = new Map();
  watch(() => {
    if (!scrubbers.has(episode())) scrubbers.set(episode(), scrubber(figure, episode()));
    if (opened || !state.step) state.step = episode().film.poses.length - 1;
    fill(time, scrubbers.get(episode()));
    time.querySelector("input").value = state.step;
  }, ["case", "team"]);

  watch(() => {
    const { verdict } = data.cases[state.case];
    swap.style.display = state.guess ? "" : "none";
    fill(
      note,
      state.guess
        ? [
            html("b", {}, state.guess === verdict ? "Yes. " : `No, it was ${CULPRITS[verdict]}. `),
            REASONS[verdict],
          ]
        : "Compare each subtask with the task and the picture, then choose.",
    );
  }, ["case", "guess"]);
  opened = true;
}
