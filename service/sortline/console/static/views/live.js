// What the line has been served, counted as it happens.

import { useAnswer } from "../answers.js";
import { get, path } from "../api.js";
import { amount, classColour, count, counted, own, percent, sum } from "../format.js";
import { Card, ClassName, Export, Figure, Meter, Table } from "../parts/cards.js";
import { Plot, axis, line, tooltip } from "../parts/chart.js";
import { Select } from "../parts/fields.js";
import { Awaited, Empty, Failure } from "../parts/states.js";
import { LoadTree } from "../parts/tree.js";
import { html, useRef, useState } from "../ui.js";
import { REASONS } from "./trial.js";

const POLL_MS = 2000;
const CHART_SECONDS = 120;
const SPANS = [
  ["point", "Under the active point"],
  ["day", "The last 24 hours"],
  ["all", "All time"],
];

function queryOf(span, active) {
  if (span === "point") return path`operating_point=${active.id}`;
  return span === "day" ? path`since=${new Date(Date.now() - 24 * 3600 * 1000).toISOString()}` : "";
}

export function Live({ model, active, version }) {
  const [span, setSpan] = useState("point");
  const last = useRef({});
  const question = [span, active.id];
  const usage = useAnswer(
    question,
    async () => {
      const { total } = await get(
        `${path`/models/${model.name}/usage`}?period=month&${queryOf(span, active)}`,
      );
      const before = last.current.key === String(question) ? last.current : null;
      last.current = { key: String(question), ...withRate(before, total) };
      return last.current;
    },
    { every: POLL_MS },
  );
  const counts = ({ total, rates }) =>
    total.rows
      ? html`
        <${Counts} model=${model} active=${active} version=${version} total=${total}
          rates=${rates} />`
      : html`
        <${Empty} title="No rows yet">
          <p>
            Counts appear here as soon as a line calls <code>POST /v1/models/${model.name}/predict</code>.
          </p>
        <//>`;
  return html`
    <div class="row heading">
      <h2>Live counts</h2>
      <p class="status ${usage.error ? "bad" : "good"}">${usage.error ? "Not updating" : `Updated every ${POLL_MS / 1000} seconds`}</p>
      <${Select} label="Period" class="end" value=${span} options=${SPANS} onChange=${setSpan} />
    </div>
    ${usage.value && html`<${Failure} error=${usage.error} />`}
    <${Awaited} answer=${usage} what="the counts" keep=${!usage.pending}>${counts}<//>`;
}

/** The totals, with the rows a second since each earlier reading. */
function withRate(before, total) {
  const at = performance.now() / 1000;
  if (!before) return { at, total, rates: [] };
  // The count falls when an hour drops out of the last 24.
  const rate = Math.max(total.rows - before.total.rows, 0) / (at - before.at);
  return {
    at,
    total,
    rates: [...before.rates.filter((each) => at - each.at < CHART_SECONDS), { at, rate }],
  };
}

function Counts({ model, active, version, total, rates }) {
  const rejected = sum(Object.values(total.rejects));
  const decided = (name) => own(total.decisions, name) ?? 0;
  const latest = rates.at(-1);
  const build = () => ({
    data: {
      datasets: [
        line(
          "Rows a second",
          rates.map(({ at, rate }) => ({ x: at - latest.at, y: rate })),
          { fill: true, backgroundColor: "rgba(22, 104, 199, 0.1)" },
        ),
      ],
    },
    options: {
      scales: {
        x: axis("Seconds ago", { min: -CHART_SECONDS, max: 0, ticks: { callback: Math.abs } }),
        y: axis("Rows a second", { min: 0, suggestedMax: 1 }),
      },
      plugins: { legend: { display: false }, tooltip: tooltip(({ y }) => amount(y)) },
    },
  });
  return html`
    <section class="card figures">
      <${Figure} title="Rows"
        value=${count(total.rows)}>in ${counted(total.requests, "request")}<//>
      <${Figure} title="Rows a second"
        value=${latest ? count(latest.rate) : amount(null)}>right now<//>
      <${Figure} title="Rejected"
        value=${percent(rejected / total.rows, 2)}>${counted(rejected, "row")}<//>
      <${Figure} title="TVF a row"
        value=${amount(total.tvf / total.rows)}>against a baseline of ${amount(total.baseline_tvf / total.rows)}<//>
    </section>
    <div class="pair">
      <${Decisions} model=${model} active=${active} version=${version} total=${total} />
      <${Card} title="Throughput" kind="throughput">
        <${Plot} label="Rows a second" build=${build} inputs=${[rates]} />
      <//>
    </div>
    <${Card} title="Rows and TVF by node">
      <${LoadTree} version=${version} nodes=${total.nodes} rows=${total.rows} decided=${decided} />
    <//>`;
}

function Decisions({ model, active, version, total }) {
  const { feed } = active.tuning;
  const names = [...new Set([...version.classes, ...Object.keys(total.decisions)])];
  const entries = [
    ...names.map((name, at) => ({
      name,
      at,
      rows: own(total.decisions, name) ?? 0,
      expected: own(feed.classes, name)?.share,
    })),
    ...Object.entries(total.rejects).map(([reason, rows]) => ({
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
              ${
                reason
                  ? html`
                <em>${REASONS[reason] ?? reason}</em>`
                  : html`
                  <${ClassName} name=${name} at=${at} />`
              }
            </th>
            <td>
              <${Meter} share=${rows / total.rows / widest} mark=${expected && expected / widest}
                colour=${reason ? "#8793a1" : classColour(at)} />
            </td>
            <td>${count(rows)}</td>
            <td><b>${percent(rows / total.rows)}</b></td>
            <td class="muted">${percent(expected)}</td>
          </tr>`)}
      <//>
    <//>`;
}
