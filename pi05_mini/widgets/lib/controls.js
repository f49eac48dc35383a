// Controls. Each is tied to one key of a figure's state, in both directions.

import { clamp, html, reducedMotion, set } from "./dom.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** A row of controls, which print and pages without JavaScript leave out. */
export const controls = (...children) => html("div", { class: "controls" }, children);

export const button = (label, onclick) => html("button", { type: "button", onclick }, label);

/** A slider from `min` to `max`, or over a list of `values`. */
export function slider({ state, watch }, key, { label, min = 0, max, step = 1, values, format = String }) {
  const input = html("input", { type: "range", min, max: values ? values.length - 1 : max, step });
  input.addEventListener("input", () => (state[key] = values ? values[input.value] : Number(input.value)));
  const readout = html("span", { class: "readout", "aria-hidden": true });
  watch(() => {
    input.value = values ? values.indexOf(state[key]) : state[key];
    readout.textContent = format(state[key]);
    set(input, { "aria-valuetext": readout.textContent });
  }, [key]);
  return html("label", { class: "slider" }, html("span", {}, label), input, readout);
}

export function toggle({ state, watch }, key, { label }) {
  const input = html("input", { type: "checkbox", onchange: () => (state[key] = input.checked) });
  watch(() => (input.checked = state[key]), [key]);
  return html("label", { class: "toggle" }, input, label);
}

/** Make any elements, HTML or SVG, the options of one choice: one tab stop, moved by the arrow keys. */
export function selectable({ state, watch }, key, elements, values = elements.map((_, i) => i)) {
  elements.forEach((element, i) =>
    set(element, {
      role: "radio",
      onclick: () => (state[key] = values[i]),
      onkeydown(event) {
        if (!(event.key in ARROWS)) return;
        event.preventDefault();
        const next = clamp(i + ARROWS[event.key], 0, elements.length - 1);
        state[key] = values[next];
        elements[next].focus();
      },
    }),
  );
  watch(() => {
    const chosen = values.indexOf(state[key]);
    elements.forEach((element, i) =>
      set(element, { "aria-checked": i === chosen, tabindex: i === Math.max(chosen, 0) ? 0 : -1 }),
    );
  }, [key]);
  return elements;
}

/** A segmented choice. The state holds one of `values`, or the option's index if there are none. */
export function choice(figure, key, { label, options, values, showLabel = true }) {
  const buttons = options.map((option) => html("button", { type: "button" }, option));
  return html(
    "div",
    { class: "choice", role: "radiogroup", "aria-label": label },
    showLabel && html("span", {}, label),
    html("div", { class: "segments" }, selectable(figure, key, buttons, values)),
  );
}

/** A button that plays the state from 0 to `count - 1`. It never starts alone, and any other change stops it. */
export function player({ state, watch, signal }, key, { count, interval = 1200 }) {
  let timer = null;
  let expected;
  const element = set(
    button("Play", () => (timer === null ? play() : pause())),
    { class: "play" },
  );
  const go = (value) => (state[key] = expected = value);
  function pause() {
    clearInterval(timer);
    timer = null;
    element.textContent = "Play";
  }
  function play() {
    // Under reduced motion, an animation becomes stills half a second apart.
    const stride = reducedMotion() ? Math.ceil(500 / interval) : 1;
    go(state[key] >= count - 1 ? 0 : state[key]);
    element.textContent = "Pause";
    timer = setInterval(() => {
      go(Math.min(state[key] + stride, count - 1));
      if (state[key] === count - 1) pause();
    }, interval * stride);
  }
  watch(() => state[key] !== expected && pause(), [key]);
  signal.addEventListener("abort", pause);
  return element;
}

/** Step through named `steps`, or scrub through `count` frames, with a play button. */
export function stepper(figure, key, { label, steps, count = steps.length, interval, format }) {
  return html(
    "div",
    { class: "stepper" },
    player(figure, key, { count, interval }),
    steps
      ? choice(figure, key, { label, options: steps, showLabel: false })
      : slider(figure, key, { label, max: count - 1, format }),
  );
}
