// Enough of a browser, in Node, for the figures and plotly.js to draw themselves once.

import { createCanvas } from "@napi-rs/canvas";
import { JSDOM } from "jsdom";

export const { window } = new JSDOM("", { pretendToBeVisual: true, runScripts: "outside-only" });

const surfaces = new WeakMap();
function surfaceOf(canvas) {
  const surface = surfaces.get(canvas);
  if (surface?.width !== canvas.width || surface?.height !== canvas.height) {
    surfaces.set(canvas, createCanvas(canvas.width, canvas.height));
  }
  return surfaces.get(canvas);
}
window.HTMLCanvasElement.prototype.getContext = function () {
  return surfaceOf(this).getContext("2d");
};
window.HTMLCanvasElement.prototype.toDataURL = function () {
  return surfaceOf(this).toDataURL("image/png");
};

/** A point of `element`, moved by the element's own translations and rotations. */
function transformed(element, [x, y]) {
  const steps = [...(element.getAttribute("transform") ?? "").matchAll(/(translate|rotate)\(([^)]*)\)/g)];
  for (const [, kind, numbers] of steps.reverse()) {
    const [a, b = 0, c = 0] = numbers.split(/[ ,]+/).map(Number);
    const [cos, sin] = [Math.cos, Math.sin].map((wave) => wave((a * Math.PI) / 180));
    if (kind === "translate") [x, y] = [x + a, y + b];
    else [x, y] = [b + (x - b) * cos - (y - c) * sin, c + (x - b) * sin + (y - c) * cos];
  }
  return [x, y];
}

/** The estimated corners of all the text in `element`. */
function corners(element) {
  let points = [...element.children].flatMap(corners);
  if (element.matches("text")) {
    const size = parseFloat(element.style.fontSize) || 0;
    const lines = element.querySelector(".line") ? [...element.querySelectorAll(".line")] : [element];
    const width = 0.5 * size * Math.max(...lines.map((line) => line.textContent.length));
    const left =
      element.getAttribute("x") - width * ({ middle: 0.5, end: 1 }[element.getAttribute("text-anchor")] ?? 0);
    const top = element.getAttribute("y") - size;
    points = [left, left + width].flatMap((x) => [top, top + 1.3 * size * lines.length].map((y) => [x, y]));
  }
  return points.map((point) => transformed(element, point));
}

// jsdom lays nothing out, and plotly places its labels, titles and legends by measuring their text.
window.SVGElement.prototype.getBoundingClientRect = function () {
  const points = this.matches("svg, rect") ? [] : corners(this);
  const edge = (end, axis) => (points.length ? end(...points.map((point) => point[axis])) : 0);
  const [left, top, right, bottom] = [
    edge(Math.min, 0),
    edge(Math.min, 1),
    edge(Math.max, 0),
    edge(Math.max, 1),
  ];
  return { x: left, y: top, left, top, right, bottom, width: right - left, height: bottom - top };
};
window.SVGElement.prototype.getBBox = window.SVGElement.prototype.getBoundingClientRect;
window.URL.createObjectURL = () => "";
window.matchMedia = () => ({ matches: false, addEventListener() {} });

const { document, matchMedia, getComputedStyle } = window;
Object.assign(globalThis, { window, document, matchMedia, getComputedStyle });
