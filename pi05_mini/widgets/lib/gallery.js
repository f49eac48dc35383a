// Small pictures of which the reader picks one.

import { selectable } from "./controls.js";
import { html } from "./dom.js";

/** Returns the group, and its empty `frames` for the caller to draw in. The state holds an index into `names`. */
export function gallery(figure, key, { label, names, columns }) {
  const frames = names.map(() => html("span", { "aria-hidden": true }));
  const buttons = names.map((name, i) => html("button", { type: "button" }, frames[i], name));
  const style = `display:grid;gap:6px;align-content:start;grid-template-columns:repeat(${columns},minmax(0,1fr))`;
  const attributes = { class: "gallery", role: "radiogroup", "aria-label": label, style };
  return { element: html("div", attributes, selectable(figure, key, buttons)), frames };
}
