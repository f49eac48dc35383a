import { selectable } from "./lib/controls.js";
import { drawing, fill, html, percent, set, svg } from "./lib/dom.js";

function row({ name, rate, low, high }) {
  const span = (kind, from, to) =>
    html("span", { class: kind, style: `left:${100 * from}%;width:${100 * (to - from)}%` });
  return html(
    "div",
    {
      class: "trial",
      "aria-label": `${name}: ${percent(rate)}, interval ${percent(low)} to ${percent(high)}`,
    },
    html("span", {}, name),
    html("span", { class: "track" }, span("rate", 0, rate), span("interval", low, high)),
    html("span", { class: "number" }, percent(rate)),
  );
}

export default function draw(figure) {
  const { root, data, state, watch } = figure;
  const paths = ["halo", "path"].map((kind) => svg("polyline", { class: kind }));
  const note = html("p", { class: "note", "aria-live": "polite" });
  const photo = svg("image", { href: data.photo, width: 1000, height: 1000 });
  root.append(
    html(
      "div",
      { class: "panels" },
      html(
        "div",
        {},
        html("div", { class: "heading" }, `Kitchens cleaned, of ${data.rows[0].episodes}`),
        html(
          "div",
          { role: "radiogroup", "aria-label": "Mistake" },
          selectable(figure, "mistake", data.rows.map(row)),
        ),
      ),
      html(
        "div",
        {},
        html("div", { class: "heading" }, "The hand's path in the first kitchen"),
        drawing(1000, 1000, "The kitchen from above, with the path that the hand took", photo, paths),
      ),
    ),
    note,
  );
  watch(() => {
    const { path, subtasks, first } = data.rows[state.mistake];
    paths.forEach((line) => set(line, { points: path.join(" ") }));
    const said = subtasks.map((text) => `“${text}”`).join(", ");
    fill(note, `This kitchen was ${first ? "" : "not "}cleaned. The planner began: ${said}.`);
  });
}
