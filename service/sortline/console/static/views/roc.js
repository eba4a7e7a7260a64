// One node's ROC, with the active point marked.

import { useAnswer } from "../answers.js";
import { get, path } from "../api.js";
import { ORANGE } from "../colours.js";
import { amount, counted, percent } from "../format.js";
import { Card } from "../parts/cards.js";
import { Plot, line, marker, shareAxis, tooltip } from "../parts/chart.js";
import { Select } from "../parts/fields.js";
import { Awaited, Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { axesOf, branchCaption, ratesInEffect } from "./roc-axes.js";

const MOST_POINTS = 1000;
const ZOOMS = [0.05, 0.1, 0.2, 0.5, 1];

export function NodeRoc({ model, version, node, active, whole, inTurn }) {
  const [branch, setBranch] = useState(0);
  const roc = useAnswer(active.id, () =>
    inTurn(() =>
      get(
        path`/models/${model.name}/versions/${version.version}/nodes/${node.name}/roc?max_points=${MOST_POINTS}&operating_point=${active.id}`,
      ),
    ),
  );
  const parameters = Object.entries(node.parameters).map(
    ([name, value]) => `${name} ${typeof value === "number" ? amount(value) : value}`,
  );
  const features = counted(node.features.length, "feature");
  const facts = [`${node.type} ${node.role}`, features, `TVF ${node.tvf}`, ...parameters];
  const manyWays = node.role !== "step" && node.branches.length > 2;
  return html`
    <${Card} title=${node.name} kind="roc" tabindex="-1"
      hint=${facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join(" · ")}
      tools=${manyWays && html`
        <${Select} label="Branch" class="small subject" value=${branch}
          options=${node.branches.map(({ name }, at) => [at, name])} onChange=${setBranch} />`}>
      <${Awaited} answer=${roc} what="the ROC">
        ${(value) => html`
          <${RocPlot} roc=${value} names=${node.branches.map((each) => branchCaption(version, each))}
            current=${value.current ?? ratesInEffect(version, node, active.tuning)} branch=${branch}
            mark=${markOf(value, active)} whole=${whole} />`}
      <//>
    <//>`;
}

function markOf(roc, active) {
  if (roc.current) return "Active point";
  const withoutRejects = roc.role !== "step" && active.tuning.reject > 0;
  return `Active point, in effect${withoutRejects ? " and rejects aside" : ""}`;
}

function RocPlot({ roc, names, current, mark, branch, whole }) {
  const axes = axesOf(roc, names, branch);
  const places = roc.points.map(axes.place).filter(({ x, y }) => x !== null && y !== null);
  const here = current && axes.place(current);
  if (!places.length) {
    return html`
      <${Notice}>There are no tuning rows of ${roc.branches[roc.rows.indexOf(0)]}, so this node has no ROC to draw.<//>`;
  }
  const fromCorner = ({ x, y }) => Math.max(x, axes.rising ? 1 - y : y);
  const reach = Math.max(
    3 * Math.min(...places.map(fromCorner)),
    here?.y != null ? 1.3 * fromCorner(here) : 0,
  );
  const zoom = (!whole && ZOOMS.find((each) => each >= reach)) || 1;
  const text = ({ x, y }) => `${axes.y} ${percent(y)}, ${axes.x} ${percent(x)}`;
  const build = () => ({
    data: {
      datasets: [
        line(
          "ROC",
          places,
          axes.joined ? { pointHitRadius: 4 } : { showLine: false, pointRadius: 1.5 },
        ),
        marker("Active", here, ORANGE),
      ],
    },
    options: {
      scales: {
        x: shareAxis(axes.x, { min: 0, max: zoom }),
        y: shareAxis(axes.y, axes.rising ? { min: 1 - zoom, max: 1 } : { min: 0 }),
      },
      plugins: {
        legend: { display: false },
        tooltip: tooltip(({ x, y }) => `${percent(x)}, ${percent(y)}`),
      },
    },
  });
  return html`
    <${Plot} label="ROC of ${roc.node}" build=${build} inputs=${[roc, branch, zoom]} />
    <p class="hint">
      ${here?.y == null
        ? "No tuning row reaches this node under the active point."
        : html`<i class="dot" /><b>${mark}:</b> ${text(here)}`}
    </p>`;
}
