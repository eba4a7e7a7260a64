// Purity and yield of each lane and class, beside the active point's.

import { own, percent } from "../format.js";
import { Card, Change, ClassName, Export, Name, Table } from "../parts/cards.js";
import { points } from "../parts/measures.js";
import { html } from "../ui.js";

const COLUMNS = [
  ["purity", "Purity", 1],
  ["yield", "Yield", 1],
  ["share", "Share of output", 0],
];

export function Quality({ model, version, result, stale }) {
  const entry = (group, name) => ({
    group,
    name,
    now: result.tuning.feed[group][name],
    was: own(result.active?.feed[group] ?? {}, name),
  });
  const entries = [
    ...Object.keys(result.tuning.feed.lanes ?? {}).map((name) => entry("lanes", name)),
    ...version.classes.map((name) => entry("classes", name)),
  ];
  const sheet = () => [
    ["kind", "name", ...COLUMNS.flatMap(([field]) => [field, `active ${field}`])],
    ...entries.map(({ group, name, now, was }) => [
      group === "lanes" ? "lane" : "class",
      name,
      ...COLUMNS.flatMap(([field]) => [now[field], was?.[field]]),
    ]),
  ];
  return html`
    <${Card} title="Purity and yield" kind=${stale ? "stale" : ""}
      tools=${html`
        <${Export} name="${model.name}-purity-and-yield" rows=${sheet} disabled=${stale} />`}>
      <${Table} kind="numbers quality"
        columns=${[
          "Sent to",
          ...COLUMNS.flatMap(([, title]) => [
            title,
            html`
          <span class="muted">active</span>`,
          ]),
        ]}>
        ${entries.map(({ group, name, now, was }) => html`
          <tr>
            <th scope="row">
              ${
                group === "lanes"
                  ? html`
                    <span class="class"><span class="badge">lane</span><${Name}>${name}<//></span>`
                  : html`<${ClassName} name=${name} at=${version.classes.indexOf(name)} />`
              }
            </th>
            ${COLUMNS.map(([field, , better]) => html`
              <td>
                <${Change} value=${now[field]} from=${was?.[field]} better=${better}
                  show=${(gap) => points(gap, gap < 0.0005 ? 2 : 1)} />
                <b>${percent(now[field])}</b>
              </td>
              <td class="muted">${percent(was?.[field])}</td>`)}
          </tr>`)}
      <//>
    <//>`;
}
