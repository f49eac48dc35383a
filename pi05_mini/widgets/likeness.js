import { choice, controls, selectable } from "./lib/controls.js";
import { drawing, html, range, set, svg } from "./lib/dom.js";

const SIZE = 320;

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const count = data.cosines[0].length;
  const side = Math.sqrt(count);
  const cell = SIZE / side;
  const square = (i) => ({ x: (i % side) * cell, y: Math.floor(i / side) * cell, width: cell, height: cell });
  const place = (i) => `row ${Math.floor(i / side) + 1}, column ${(i % side) + 1}`;
  const photo = () => svg("image", { href: data.photo, width: SIZE, height: SIZE });
  const panel = (title, picture) => html("div", {}, html("div", { class: "heading" }, title), picture);

  const targets = range(count).map((i) =>
    svg("rect", { ...square(i), class: "target", "aria-label": place(i) }),
  );
  const veils = range(count).map((i) => svg("rect", { ...square(i), class: "veil" }));
  const marks = range(2).map(() => svg("rect", { class: "mark" }));
  const picker = drawing(SIZE, SIZE, "Patch", photo(), selectable(figure, "patch", targets), marks[0]);
  const answer = drawing(SIZE, SIZE, "", photo(), veils, marks[1]);
  root.append(
    html(
      "div",
      { class: "panels" },
      panel("Pick a patch", set(picker, { role: "radiogroup" })),
      panel("The more alike, the clearer", answer),
    ),
    controls(choice(figure, "layer", { label: "Layers run", options: data.names })),
  );
  watch(() => {
    const cosines = data.cosines[state.layer][state.patch];
    veils.forEach((veil, i) =>
      set(veil, { opacity: Math.min(0.94, Math.max(0, 1.1 - 1.6 * cosines[i])).toFixed(2) }),
    );
    marks.forEach((mark) => set(mark, square(state.patch)));
    const nearest = range(count)
      .sort((a, b) => cosines[b] - cosines[a])
      .slice(1, 4);
    set(answer, {
      "aria-label": `Most like the patch at ${place(state.patch)}: ${nearest.map(place).join("; ")}.`,
    });
  });
}
