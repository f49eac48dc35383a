// The plot of chapter 0's examples: the teacher's speed against the gap that it has still to close.

import { plot } from "./plot.js";

export const examplesPlot = (title) =>
  plot(
    title,
    { label: "gap", ends: [-0.85, 0.85], ticks: [-0.5, 0, 0.5] },
    { label: "speed", ends: [-2.8, 2.8], ticks: [-2, 0, 2] },
  );
