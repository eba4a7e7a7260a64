// One row through the active point, with the path that it takes.

import { useAction, useAnswer } from "../answers.js";
import { path, post, sampleFor } from "../api.js";
import { amount, parse, percent, typed } from "../format.js";
import { own } from "../json.js";
import { nodeNamed } from "../nodes.js";
import { Card, Meter, Name, Table } from "../parts/cards.js";
import { Field, NumberInput, submitting } from "../parts/fields.js";
import { Figure, TvfFigure } from "../parts/figures.js";
import { Failure } from "../parts/states.js";
import { Tree } from "../parts/tree.js";
import { REASONS } from "../terms.js";
import { html, useState } from "../ui.js";

const EXAMPLES = 200;
const MOST_BRANCHES_LISTED = 4;

export const Trial = (given) => html`<${Form} key=${given.version.version} ...${given} />`;

function Form({ model, active, version }) {
  const { features } = version;
  const examples = useAnswer("examples", () => sampleFor(version, EXAMPLES)).value;
  const [row, setRow] = useState({ texts: features.map(() => "") });
  const decide = useAction(async (tried) => {
    const values = tried.texts.map((text) => (text.trim() ? parse(text) : null));
    if (values.includes(NaN))
      throw new Error(
        `Enter a number for ${features[values.indexOf(NaN)]}, such as 2 or 0.5, or leave it empty.`,
      );
    const request = { rows: [values], explain: true, operating_point: active.id };
    return { tried, ...(await post(path`/models/${model.name}/predict`, request)) };
  });
  const takeExample = () => {
    const at = Math.floor(Math.random() * examples.rows.length);
    const example = {
      texts: examples.rows[at].map((value) => typed(value, 8)),
      label: examples.labels[at],
    };
    setRow(example);
    decide.run(example);
  };
  const answer = decide.value;
  const stale = answer && (answer.tried !== row || answer.operating_point !== active.id);
  const [explanation] = answer?.explanations ?? [];
  const lit = answer && {
    path: explanation.path,
    decision: answer.decisions[0],
    decidedBy: answer.decided_by[0],
  };
  return html`
    <div class="trial">
      <${Card} title="Row"
        hint="It is served like any other row, and so counts in the live figures.">
        <form class="stack" onSubmit=${submitting(() => decide.run(row))}>
          <div class="row">
            <button class="primary" aria-busy=${decide.busy}>Decide</button>
            ${examples && html`
              <button type="button" onClick=${takeExample}>Take a row from the data</button>`}
          </div>
          <div class="fields">
            ${features.map((feature, at) => html`
              <${Field} label=${html`<${Name}>${feature}<//>`}>
                <${NumberInput} optional value=${row.texts[at]}
                  onChange=${(text) => setRow({ texts: row.texts.with(at, text) })} />
              <//>`)}
          </div>
        </form>
      <//>
      <div class="stack ${stale ? "stale" : ""}">
        <${Failure} error=${decide.error} />
        ${answer && html`<${Verdict} answer=${answer} />`}
        <${Card} title="Path" hint=${!answer && "Decide a row to see which nodes score it."}>
          <${Tree} version=${version} lit=${lit}
            node=${({ tvf }) => html`<small>TVF ${tvf}</small>`} />
        <//>
        ${explanation?.path.length > 0 && html`
          <${Steps} version=${version} explanation=${explanation} />`}
      </div>
    </div>`;
}

function Verdict({ answer }) {
  const {
    decisions: [decision],
    reasons: [reason],
    confidences: [confidence],
    decided_by: [node],
    tvf: [tvf],
    tried,
  } = answer;
  const notes = [
    REASONS[reason],
    answer.lanes?.[0] != null && `lane ${answer.lanes[0]}`,
    tried.label != null && `labelled ${tried.label}`,
  ];
  return html`
    <section class="card figures" role="status">
      <${Figure} title="Decision"
        value=${decision === null ? html`<em>Rejected</em>` : html`<${Name}>${decision}<//>`}>
        ${notes.filter(Boolean).join(", ")}
      <//>
      <${Figure} title="Confidence" value=${percent(confidence)}>at node ${node}<//>
      <${TvfFigure} title="TVF" tvf=${tvf} baseline=${answer.accounting.baseline_tvf} />
    </section>`;
}

function Steps({ version, explanation }) {
  const step = (name) => {
    const { branches } = nodeNamed(version, name);
    const likeliest = (own(explanation.probabilities, name) ?? [])
      .map((share, at) => [branches[at].name, share])
      .sort(([, one], [, other]) => other - one)
      .slice(0, MOST_BRANCHES_LISTED);
    return html`
      <tr>
        <th scope="row"><${Name}>${name}<//></th>
        <td>
          <div class="shares">
            ${likeliest.map(([branch, share]) => html`
              <${Name}>${branch}<//><${Meter} share=${share} /><span>${percent(share)}</span>`)}
          </div>
        </td>
        <td class="muted">${own(explanation.soft_outputs, name).map(amount).join("; ")}</td>
      </tr>`;
  };
  return html`
    <${Card} title="At each node">
      <${Table} kind="steps"
        columns=${["Node", "Likeliest branches", "Soft outputs"]}>${explanation.path.map(step)}<//>
    <//>`;
}
