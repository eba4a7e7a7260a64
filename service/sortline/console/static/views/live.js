// What the line has been served, counted as it happens.

import { useAnswer } from "../answers.js";
import { totalUsage } from "../api.js";
import { amount, count, counted, percent, sum } from "../format.js";
import { own } from "../json.js";
import { Card } from "../parts/cards.js";
import { Select } from "../parts/fields.js";
import { Figure, TvfFigure } from "../parts/figures.js";
import { Awaited, Empty, Failure } from "../parts/states.js";
import { LoadTree } from "../parts/tree.js";
import { linkTo } from "../routes.js";
import { html, useRef, useState } from "../ui.js";
import { Decisions } from "./decisions.js";
import { Throughput, withRate } from "./throughput.js";

const POLL_MS = 2000;
const SPANS = [
  ["point", "Under the active point"],
  ["day", "The last 24 hours"],
  ["all", "All time"],
];

export function Live({ model, active, version }) {
  const [span, setSpan] = useState("point");
  const last = useRef({});
  const question = [span, active.id];
  const usage = useAnswer(
    question,
    async () => {
      const total = await totalUsage(model.name, {
        point: span === "point" && active.id,
        lastDay: span === "day",
      });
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
          <a class="button" href=${linkTo(model.name, "try")}>Decide one row</a>
        <//>`;
  return html`
    <div class="row heading">
      <h2>Live counts</h2>
      ${usage.error
        ? html`<p class="status bad">Not updating</p>`
        : html`<p class="status good">Updated every ${POLL_MS / 1000} seconds</p>`}
      <${Select} label="Period" class="end" value=${span} options=${SPANS} onChange=${setSpan} />
    </div>
    ${usage.value && html`<${Failure} error=${usage.error} />`}
    <${Awaited} answer=${usage} what="the counts" keep=${!usage.pending}>${counts}<//>`;
}

function Counts({ model, active, version, total, rates }) {
  const rejected = sum(Object.values(total.rejects));
  const decided = (name) => own(total.decisions, name) ?? 0;
  const latest = rates.at(-1);
  return html`
    <section class="card figures">
      <${Figure} title="Rows"
        value=${count(total.rows)}>in ${counted(total.requests, "request")}<//>
      <${Figure} title="Rows a second"
        value=${latest ? count(latest.rate) : amount(null)}>right now<//>
      <${Figure} title="Rejects"
        value=${percent(rejected / total.rows, 2)}>${counted(rejected, "row")}<//>
      <${TvfFigure} tvf=${total.tvf / total.rows} baseline=${total.baseline_tvf / total.rows} />
    </section>
    <div class="pair">
      <${Decisions} model=${model} active=${active} version=${version} total=${total} />
      <${Throughput} rates=${rates} />
    </div>
    <${Card} title="Rows and TVF by node">
      <${LoadTree} version=${version} nodes=${total.nodes} rows=${total.rows} decided=${decided} />
    <//>`;
}
