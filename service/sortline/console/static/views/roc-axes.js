// What a node's ROC plots against what, and where a point stands on it.

import { sum } from "../format.js";
import { own } from "../json.js";
import { classesUnder } from "../nodes.js";

const LONGEST_NAME = 20;

/** A branch by its classes where those fit on an axis, and otherwise by its name. */
export function branchCaption(version, branch) {
  const classes = classesUnder(version, branch).join("/");
  const name = classes.length > LONGEST_NAME ? branch.name : classes;
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}

/**
 * Routing by expected cost sets no rule at a node. These are the rates that it amounts to, over
 * the rows that reach a step, or that end in a class under the node.
 */
export function ratesInEffect(version, node, report) {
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
export function axesOf({ role, branches, rows }, names, branch) {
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
