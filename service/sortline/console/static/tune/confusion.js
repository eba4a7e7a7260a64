// The preview's confusion matrix, with each cell's change from the active point.

import { count, counted, sum } from "../format.js";
import { Card, Change, Export } from "../parts/cards.js";
import { Check } from "../parts/fields.js";
import { defaultCosts, lanesByClass } from "../parts/lanes.js";
import { html, useMemo, useState } from "../ui.js";
import { Matrix } from "./matrix.js";

const RIGHT = { colour: "22 104 199", depth: 0.18, better: 1 };
const WRONG = { colour: "214 60 45", depth: 0.5, better: -1 };
/** A reject, or a mix-up within a lane. */
const NEITHER = { colour: "90 100 115", depth: 0.4, better: 0 };

const withRejects = ({ counts, rejected }) => counts.map((row, down) => [...row, rejected[down]]);

/** A `dense` matrix starts without the changes, which would crowd it. */
export function Confusion({ model, result, stale, dense }) {
  const [changes, setChanges] = useState(!dense);
  const { classes } = result.tuning.confusion;
  const table = withRejects(result.tuning.confusion);
  const before = result.active && withRejects(result.active.confusion);
  const isError = defaultCosts(classes, lanesByClass(classes, result.request));
  const rejects = result.tuning.reject > 0 || result.active?.reject > 0;
  const cell = (down, across) => {
    const [rows, was] = [table[down][across], before?.[down][across]];
    const { colour, depth, better } =
      down === across ? RIGHT : isError[down][across] ? WRONG : NEITHER;
    // The root keeps a few errors visible beside a full diagonal.
    const strength = depth * Math.sqrt(rows / sum(table[down]) || 0);
    const route = across < classes.length ? `sent to ${classes[across]}` : "rejected";
    return html`
      <td class=${rows ? "" : "none"}
        style=${{ background: `rgb(${colour} / ${strength.toFixed(3)})` }}
        title="${classes[down]} ${route}: ${count(rows)}${before ? `, active ${count(was)}` : ""}">
        <span>${count(rows)}</span>
        ${changes && html`<${Change} value=${rows} from=${was} better=${better} show=${count} />`}
      </td>`;
  };
  // Hundreds of cells are not laid out again for each key that is typed in the editor.
  const matrix = useMemo(
    () => html`
      <${Matrix} classes=${classes} rejects=${rejects} cell=${cell} tabindex="0" role="group"
        aria-label="Counts" />`,
    [result, changes],
  );
  const aside = before && changes ? ", with the change from the active point" : "";
  const sheet = () => [
    ["true class", ...classes, "(rejected)"],
    ...classes.map((name, down) => [name, ...table[down]]),
  ];
  return html`
    <${Card} title="Confusion matrix" kind="confusion ${stale ? "stale" : ""}"
      hint="${counted(result.tuning.rows, "tuning row")}${aside}."
      tools=${html`
        ${dense && before && html`
          <${Check} checked=${changes}
            onChange=${setChanges}>Show the change from the active point<//>`}
        <${Export} name="${model.name}-confusion" rows=${sheet} disabled=${stale} />`}>
      ${matrix}
    <//>`;
}
