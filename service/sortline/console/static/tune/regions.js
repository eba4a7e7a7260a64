// The decision regions of a model with two features, from the preview's decisions on a grid.

import { REJECT_COLOUR, classColour } from "../colours.js";
import { amount } from "../format.js";
import { Card } from "../parts/cards.js";
import { Plot, axis, tooltip } from "../parts/chart.js";
import { html, useRef } from "../ui.js";

const [ACROSS, DOWN] = [110, 90];
const PIXELS_A_CELL = 4;
const MARGIN = 0.08;

/** A grid round the rows, from the top left, line by line. */
export function gridOver(rows) {
  const [x, y] = [0, 1].map((at) => {
    const values = rows.map((row) => row[at]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = MARGIN * (high - low) || 1;
    return { min: low - margin, max: high + margin };
  });
  const between = (from, to, share) => Number((from + (to - from) * share).toPrecision(9));
  const place = (_, at) => [
    between(x.min, x.max, (at % ACROSS) / (ACROSS - 1)),
    between(y.max, y.min, Math.floor(at / ACROSS) / (DOWN - 1)),
  ];
  return { x, y, rows: Array.from({ length: ACROSS * DOWN }, place) };
}

/** The decision with the most weight among the four nearest grid points, which smooths the steps. */
function decisionAt(decisions, x, y) {
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const at = top * ACROSS + left;
  const corners = [
    decisions[at],
    decisions[at + 1],
    decisions[at + ACROSS],
    decisions[at + ACROSS + 1],
  ];
  if (corners.every((corner) => corner === corners[0])) return corners[0];
  const [u, v] = [x - left, y - top];
  const weights = [(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v];
  const votes = corners.map((one) =>
    corners.reduce((total, other, each) => total + (one === other ? weights[each] : 0), 0),
  );
  return corners[votes.indexOf(Math.max(...votes))];
}

function paint(classes, decisions, before) {
  const channels = (colour) => Chart.helpers.color(colour).rgb;
  const colours = new Map([
    ...classes.map((name, at) => [name, channels(classColour(at))]),
    [null, channels(REJECT_COLOUR)],
  ]);
  const image = new ImageData((ACROSS - 1) * PIXELS_A_CELL, (DOWN - 1) * PIXELS_A_CELL);
  for (let pixel = 0; pixel < image.width * image.height; pixel++) {
    const [x, y] = [
      (pixel % image.width) / PIXELS_A_CELL,
      Math.floor(pixel / image.width) / PIXELS_A_CELL,
    ];
    const decision = decisionAt(decisions, x, y);
    const { r, g, b } = colours.get(decision);
    const moved = before && decisionAt(before, x, y) !== decision;
    image.data.set([r, g, b, moved ? 105 : 38], 4 * pixel);
  }
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** `isStart` marks the preview of the unedited settings, against which moves are shaded. */
export function Regions({ version, result, stale, plane, isStart }) {
  const { classes, features } = version;
  const start = useRef(null);
  if (isStart) start.current = result.decisions;
  const build = () => {
    const backdrop = paint(classes, result.decisions, start.current);
    const dots = (label, colour) => ({
      label,
      data: plane.sample.rows
        .filter((_, row) => plane.sample.labels[row] === label)
        .map(([x, y]) => ({ x, y })),
      backgroundColor: colour,
      borderWidth: 0,
      pointRadius: 1.7,
    });
    const scale = (at, range) =>
      axis(features[at], { ...range, grid: { display: false }, ticks: { includeBounds: false } });
    return {
      data: { datasets: classes.map((name, at) => dots(name, classColour(at))) },
      options: {
        scales: { x: scale(0, plane.x), y: scale(1, plane.y) },
        plugins: {
          legend: { display: false },
          tooltip: tooltip(({ x, y }) => `${amount(x)}, ${amount(y)}`),
        },
      },
      plugins: [
        {
          id: "regions",
          beforeDatasetsDraw: ({ ctx, chartArea: area }) =>
            ctx.drawImage(backdrop, area.left, area.top, area.width, area.height),
        },
      ],
    };
  };
  return html`
    <${Card} title="Decision regions" kind="regions ${stale ? "stale" : ""}"
      hint="Darker where your edits moved them${result.decisions.includes(null) ? "; grey is rejected" : ""}.">
      <${Plot} label="Decision regions over ${features.join(" and ")}" build=${build}
        inputs=${[result, start.current]} />
    <//>`;
}
