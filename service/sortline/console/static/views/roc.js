// One node's ROC, with the active point marked.

import { useAnswer } from "../answers.js";
import { get, path } from "../api.js";
import { amount, counted, own, percent, sum } from "../format.js";
import { Card } from "../parts/cards.js";
import { ORANGE, Plot, line, marker, shareAxis, tooltip } from "../parts/chart.js";
import { Select } from "../parts/fields.js";
import { Awaited, Notice } from "../parts/states.js";
import { classesUnder } from "../parts/tree.js";
import { html, useState } from "../ui.js";

const MOST_POINTS = 1000;
const ZOOMS = [0.05, 0.1, 0.2, 0.5, 1];
const LONGEST_NAME = 20;

/** A branch by its classes where those fit on an axis, and otherwise by its name. */
function caption(version, branch) {
  const classes = classesUnder(version, branch).join("/");
  const name = classes.length > LONGEST_NAME ? branch.name : classes;
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}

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
          <${RocPlot} roc=${value} names=${node.branches.map((each) => caption(version, each))}
            current=${value.current ?? effective(version, node, active.tuning)} branch=${branch}
            whole=${whole} />`}
      <//>
    <//>`;
}

/**
 * Routing by expected cost sets no rule at a node. These are the rates that it amounts to, over
 * the rows that reach a step, or that end in a class under the node.
 */
function effective(version, node, report) {
  if (node.role === "step") return own(report.steps, node.name);
  const { classes, counts } = report.confusion;
  const groups = node.branches.map((each) =>
    classesUnder(version, each).map((name) => classes.indexOf(name)),
  );
  const table = groups.map((truths) =>
    groups.map((decisions) =>
      sum(truths.flatMap((down) => decisions.map((across) => counts[down][across]))),
    ),
  );
  const errors = table.map((row, at) => (sum(row) ? 1 - row[at] / sum(row) : null));
  return {
    errors,
    false_positive_rate: errors[0],
    true_positive_rate: errors[1] === null ? null : 1 - errors[1],
  };
}

/** Each kind of node has its own axes. `rising` says that the best corner is at the top left. */
function axesOf({ role, branches, rows }, names, branch) {
  if (role === "step") {
    return {
      x: "rows left unsure",
      y: "rows decided wrongly",
      joined: true,
      place: (point) => ({ x: point.reject, y: point.error }),
    };
  }
  if (branches.length === 2) {
    const place = (point) => ({ x: point.false_positive_rate, y: point.true_positive_rate });
    return {
      x: `${names[0]} sent to ${names[1]}`,
      y: `${names[1]} kept`,
      joined: true,
      rising: true,
      place,
    };
  }
  const others = (errors) =>
    sum(errors.map((error, at) => (at === branch ? 0 : error * rows[at]))) /
    (sum(rows) - rows[branch]);
  const place = ({ errors }) => ({
    x: others(errors),
    y: errors[branch] === null ? null : 1 - errors[branch],
  });
  return { x: "other branches' rows misrouted", y: `${names[branch]} kept`, rising: true, place };
}

function RocPlot({ roc, names, current, branch, whole }) {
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
      ${
        here?.y == null
          ? "No tuning row reaches this node under the active point."
          : html`
            <i class="dot" /><b>${roc.current ? "Active point" : "Active point, in effect"}:</b> ${text(here)}`
      }
    </p>`;
}
