// Chart.js in a component, and the look that all charts share.

import { BLUE } from "../colours.js";
import { typed } from "../format.js";
import { html, useLayoutEffect, useRef } from "../ui.js";

Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: "#566474",
  borderColor: "#e6eaef",
  locale: "en",
});
Object.assign(Chart.defaults.font, { family: "Inter, system-ui, sans-serif", size: 11 });
Chart.defaults.plugins.legend.position = "bottom";
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxHeight: 7 });

/** `build()` gives a Chart.js configuration, and is called again when one of `inputs` changes. */
export function Plot({ label, build, inputs }) {
  const canvas = useRef();
  useLayoutEffect(() => {
    const chart = new Chart(canvas.current, { type: "scatter", ...build() });
    return () => chart.destroy();
  }, inputs);
  return html`<div class="plot"><canvas ref=${canvas} role="img" aria-label=${label} /></div>`;
}

export const axis = (text, { ticks, ...more } = {}) => ({
  type: "linear",
  title: { display: true, text },
  ticks: { maxTicksLimit: 7, maxRotation: 0, ...ticks },
  ...more,
});

export const shareAxis = (text, more) =>
  axis(text, { ticks: { callback: (share) => `${typed(100 * share)}%` }, ...more });

export const line = (label, data, more) => ({
  label,
  data,
  showLine: true,
  borderColor: BLUE,
  backgroundColor: BLUE,
  borderWidth: 2,
  borderJoinStyle: "round",
  pointRadius: 0,
  order: 1,
  clip: 2,
  ...more,
});

/** One point, drawn over the lines. */
export const marker = (label, place, colour, more) => ({
  label,
  data: place?.x == null || place?.y == null ? [] : [place],
  backgroundColor: colour,
  borderColor: "#fff",
  borderWidth: 1.5,
  pointRadius: 6.5,
  pointHoverRadius: 7.5,
  clip: 10,
  ...more,
});

export const tooltip = (text) => ({
  callbacks: { title: () => "", label: ({ dataset, raw }) => `${dataset.label}: ${text(raw)}` },
});
