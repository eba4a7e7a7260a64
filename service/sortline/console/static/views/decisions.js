// The line's decisions and rejects, beside the shares that the active point expects.

import { REJECT_COLOUR, classColour } from "../colours.js";
import { count, percent } from "../format.js";
import { own } from "../json.js";
import { Card, ClassName, Export, Meter, Table } from "../parts/cards.js";
import { REASONS } from "../terms.js";
import { html } from "../ui.js";

export function Decisions({ model, active, version, total }) {
  const { feed } = active.tuning;
  const names = [...new Set([...version.classes, ...Object.keys(total.decisions)])];
  const rejects = { ...(feed.reject > 0 && { unsure: 0 }), ...total.rejects };
  const entries = [
    ...names.map((name, at) => ({
      name,
      at,
      rows: own(total.decisions, name) ?? 0,
      expected: own(feed.classes, name)?.share,
    })),
    ...Object.entries(rejects).map(([reason, rows]) => ({
      reason,
      rows,
      expected: reason === "unsure" ? feed.reject : null,
    })),
  ];
  const widest =
    1.1 * Math.max(...entries.flatMap(({ rows, expected }) => [rows / total.rows, expected ?? 0]));
  const sheet = () => [
    ["decision", "reason", "rows"],
    ...entries.map(({ name, reason, rows }) => [name, reason, rows]),
  ];
  return html`
    <${Card} title="Decisions"
      hint="The mark is the share that the active point was tuned to expect."
      tools=${html`<${Export} name="${model.name}-counts" rows=${sheet} />`}>
      <${Table} kind="numbers decisions" columns=${["Sent to", "", "Rows", "Share", "Expected"]}>
        ${entries.map(({ name, at, reason, rows, expected }) => html`
          <tr>
            <th scope="row">
              ${reason
                ? html`<em>Rejected: ${REASONS[reason]}</em>`
                : html`<${ClassName} name=${name} at=${at} />`}
            </th>
            <td>
              <${Meter} share=${rows / total.rows / widest} mark=${expected && expected / widest}
                colour=${reason ? REJECT_COLOUR : classColour(at)} />
            </td>
            <td>${count(rows)}</td>
            <td><b>${percent(rows / total.rows)}</b></td>
            <td class="muted">${percent(expected)}</td>
          </tr>`)}
      <//>
    <//>`;
}
