// A cost sheet, as the service has read it, turned into the editor's cells.

import { spreadsheetSafe } from "../downloads.js";

/** The sheet's cells, with all others unpriced. As in the API, a class's own cell beats its lane's. */
export function fromSheet(cells, { classes, lanes }) {
  const members = (name) => {
    const exact = classes.includes(name)
      ? classes.indexOf(name)
      : classes.map(spreadsheetSafe).indexOf(name);
    const found =
      exact >= 0 ? [exact] : [...classes.keys()].filter((at) => lanes[at].trim() === name);
    if (!found.length)
      throw new Error(
        `It names ${name}, which is no class or lane. The classes are ${classes.join(", ")}.`,
      );
    return found;
  };
  const widestFirst = (record) =>
    Object.entries(record)
      .map(([name, value]) => [members(name), value])
      .sort(([one], [other]) => other.length - one.length);
  const costs = classes.map(() => classes.map(() => null));
  for (const [truths, row] of widestFirst(cells)) {
    for (const [decisions, cost] of widestFirst(row)) {
      if (cost > 0 && decisions.some((at) => truths.includes(at))) {
        throw new Error(
          "A right decision has a positive entry, which could be a cost or a gain. Write a gain as a negative number, and type a cost into the matrix.",
        );
      }
      for (const down of truths) for (const across of decisions) costs[down][across] = String(cost);
    }
  }
  return costs;
}
