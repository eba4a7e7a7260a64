// A traced trade-off curve, whose points can be picked with the mouse or from a list.

import { BLUE, INK, ORANGE } from "../colours.js";
import { MEASURES, measureOf } from "../measures.js";
import { Plot, axis, line, marker, shareAxis, tooltip } from "../parts/chart.js";
import { Select } from "../parts/fields.js";
import { html } from "../ui.js";

const POINT_STYLE = {
  pointRadius: 4,
  pointHoverRadius: 7,
  pointHitRadius: 12,
  pointBackgroundColor: "#fff",
  pointBorderColor: BLUE,
  clip: 10,
};

const distance = ({ element }, event) => Math.hypot(element.x - event.x, element.y - event.y);

const nearest = (event, chart) =>
  chart
    .getElementsAtEventForMode(event, "point", {}, true)
    .filter(({ datasetIndex }) => datasetIndex === 0)
    .sort((one, other) => distance(one, event) - distance(other, event))[0];

/** Without `onPick`, the curve belongs to earlier settings and is faded. */
export function Curve({ curve, result, picked, onPick }) {
  const [across, up] = [curve.x, curve.y].map((name) => MEASURES[name]);
  const text = ({ x, y }) => `${up.title} ${up.show(y)}, ${across.title} ${across.show(x)}`;
  const place = (report) =>
    report && { x: across.of(report, curve.of), y: up.of(report, curve.of) };
  const scale = (measure) =>
    (measure.isShare ? shareAxis : axis)(measureOf(measure, curve.of).title);
  const build = () => ({
    data: {
      datasets: [
        line(
          "Curve",
          curve.points.map(({ x, y }) => ({ x, y })),
          POINT_STYLE,
        ),
        marker("Preview", place(result?.tuning), ORANGE),
        marker("Active", place(result?.active), INK, { pointStyle: "rectRot" }),
      ],
    },
    options: {
      scales: { x: scale(across), y: scale(up) },
      plugins: { tooltip: tooltip(text) },
      onHover: (event, _, chart) =>
        (chart.canvas.style.cursor = onPick && nearest(event, chart) ? "pointer" : ""),
      onClick: (event, _, chart) => nearest(event, chart) && onPick?.(nearest(event, chart).index),
    },
  });
  return html`
    <div class=${onPick ? "" : "stale"}>
      <${Plot} label="Trade-off curve. The list below has its points." build=${build}
        inputs=${[curve, result, !onPick]} />
    </div>
    <label class="row">
      Click a point, or choose it here
      <${Select} label="Point on the curve" disabled=${!onPick} value=${picked < 0 ? null : picked}
        options=${curve.points.map((point, at) => [at, text(point)])} onChange=${onPick} />
    </label>`;
}
