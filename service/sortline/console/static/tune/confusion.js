// The preview's confusion matrix, with each cell's change from the active point.

import { count, counted, sum } from "../format.js";
import { Card, Change, Export } from "../parts/cards.js";
import { html } from "../ui.js";
import { Matrix } from "./matrix.js";

const withRejects = ({ counts, rejected }) => counts.map((row, down) => [...row, rejected[down]]);

export function Confusion({ model, result, stale }) {
  const { classes } = result.tuning.confusion;
  const table = withRejects(result.tuning.confusion);
  const before = result.active && withRejects(result.active.confusion);
  const rejects = result.tuning.reject > 0 || result.active?.reject > 0;
  const cell = (down, across) => {
    const [rows, was] = [table[down][across], before?.[down][across]];
    const [colour, better] = down === across ? ["22 104 199", 1] : across < classes.length ? ["214 60 45", -1] : ["90 100 115", 0];
    // The root keeps a few errors visible beside a full diagonal.
    const strength = Math.sqrt(rows / sum(table[down]) || 0) * (down === across ? 0.18 : 0.5);
    const route = across < classes.length ? `sent to ${classes[across]}` : "rejected";
    return html`
      <td class=${rows ? "" : "none"} style=${{ background: `rgb(${colour} / ${strength.toFixed(3)})` }}
        title="${classes[down]} ${route}: ${count(rows)}${before ? `, active ${count(was)}` : ""}">
        <span>${count(rows)}</span><${Change} value=${rows} from=${was} better=${better} show=${count} />
      </td>`;
  };
  const sheet = () => [["true class", ...classes, "(rejected)"], ...classes.map((name, down) => [name, ...table[down]])];
  return html`
    <${Card} title="Confusion matrix" kind="confusion ${stale ? "stale" : ""}"
      hint="${counted(result.tuning.rows, "tuning row")}${before ? ", with the change from the active point" : ""}."
      tools=${html`<${Export} name="${model.name}-confusion" rows=${sheet} disabled=${stale} />`}>
      <${Matrix} classes=${classes} rejects=${rejects} cell=${cell} tabindex="0" role="group" aria-label="Counts" />
    <//>`;
}
