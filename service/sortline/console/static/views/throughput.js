// Rows a second, from successive readings of the usage.

import { amount } from "../format.js";
import { Card } from "../parts/cards.js";
import { Plot, axis, line, tooltip } from "../parts/chart.js";
import { html } from "../ui.js";

const CHART_SECONDS = 120;

/** The totals, with the rows a second since each earlier reading. */
export function withRate(before, total) {
  const at = performance.now() / 1000;
  if (!before) return { at, total, rates: [] };
  // The count falls when an hour drops out of the last 24.
  const rate = Math.max(total.rows - before.total.rows, 0) / (at - before.at);
  return {
    at,
    total,
    rates: [...before.rates.filter((each) => at - each.at < CHART_SECONDS), { at, rate }],
  };
}

export function Throughput({ rates }) {
  const build = () => {
    const places = rates.map(({ at, rate }) => ({ x: at - rates.at(-1).at, y: rate }));
    const shaded = { fill: true, backgroundColor: "rgba(22, 104, 199, 0.1)" };
    return {
      data: { datasets: [line("Rows a second", places, shaded)] },
      options: {
        scales: {
          x: axis("Seconds ago", { min: -CHART_SECONDS, max: 0, ticks: { callback: Math.abs } }),
          y: axis("Rows a second", { min: 0, suggestedMax: 1 }),
        },
        plugins: { legend: { display: false }, tooltip: tooltip(({ y }) => amount(y)) },
      },
    };
  };
  return html`
    <${Card} title="Throughput" kind="throughput">
      <${Plot} label="Rows a second" build=${build} inputs=${[rates]} />
    <//>`;
}
