// A stored point on a stored data set, beside the active point.

import { useAnswer } from "../answers.js";
import { get, path, post } from "../api.js";
import { moment, roughly } from "../format.js";
import { same } from "../json.js";
import { Card } from "../parts/cards.js";
import { Confusion } from "../parts/confusion.js";
import { DatasetSelect, useDatasets } from "../parts/datasets.js";
import { Field, Select } from "../parts/fields.js";
import { Figure, MainFigures } from "../parts/figures.js";
import { isWide } from "../parts/matrix.js";
import { Quality } from "../parts/quality.js";
import { Settings } from "../parts/settings.js";
import { Awaited, Empty, Failure, Notice } from "../parts/states.js";
import { pageLink } from "../routes.js";
import { html, useState } from "../ui.js";

const POINTS_LISTED = 20;

async function evaluate(model, dataset, point, active) {
  const request = { dataset: dataset.name, operating_point: point.id };
  if (point.id === active.id || !same(point.prices.classes, active.prices.classes))
    return { candidate: await post(path`/models/${model.name}/evaluations`, request) };
  return post(path`/models/${model.name}/comparisons`, { ...request, against: active.id });
}

export function Evaluation({ model, active, versions }) {
  const datasets = useDatasets();
  const stored = useAnswer(active.id, () =>
    get(path`/models/${model.name}/operating-points?limit=${POINTS_LISTED}`),
  );
  const [dataset, setDataset] = useState(null);
  const [chosen, setChosen] = useState(null);
  const choices = [active, ...(stored.value ?? []).filter(({ id }) => id !== active.id)];
  const point = choices.find(({ id }) => id === chosen) ?? active;
  const outcome = useAnswer(dataset && [dataset.digest, point.id, active.id], () =>
    evaluate(model, dataset, point, active),
  );
  const caption = ({ id, version, created_at }) => [
    id,
    `${id}, version ${version}, ${id === active.id ? "serving" : moment(created_at)}`,
  ];
  const results = (reports) => html`
    ${versions.some(trainedOn(dataset, [point, active])) && html`
      <${Notice} tone="warn" title="The model was trained on these rows">
        So the figures flatter it. Rows that it has not seen are a fairer test.
      <//>`}
    <${Results} model=${model} point=${point} ...${reports} />`;
  const form = (all) => html`
    <${Card} title="Evaluate" tools=${html`<${Settings} point=${point} />`}
      hint="The rows are decided as a line's would be, but do not count in the live figures. All but the counts are under the chosen point's costs and feed mix.">
      <div class="fields">
        <${Field} label="Data set">
          <${DatasetSelect} datasets=${all} value=${dataset} onChange=${setDataset} />
        <//>
        <${Field} label="Point">
          <${Select} label="Point" value=${point.id} options=${choices.map(caption)}
            onChange=${setChosen} />
        <//>
      </div>
      <${Failure} error=${stored.error} title="Could not load the points" retry=${stored.reload} />
    <//>
    ${dataset
      ? html`<${Awaited} answer=${outcome} what="the evaluation">${results}<//>`
      : html`
        <${Empty} title="Choose a data set">
          <p>It needs the model's features, and each row's true class.</p>
          <a class="button" href=${pageLink("train")}>Upload a file</a>
        <//>`}`;
  return html`<${Awaited} answer=${datasets} what="the data sets">${form}<//>`;
}

const trainedOn =
  (dataset, compared) =>
  ({ version, origin }) =>
    origin.dataset_digest === dataset.digest && compared.some((each) => each.version === version);

function Results({ model, point, candidate, against, difference }) {
  const showing = { model, report: candidate, against };
  return html`
    <section class="card figures">
      <${MainFigures} ...${showing} />
      ${difference && html`
        <${Figure} title="Change in loss" value=${roughly(difference.loss)}>
          likely ${roughly(difference.low)} to ${roughly(difference.high)}
        <//>`}
    </section>
    <div class=${isWide(candidate.confusion.classes) ? "stack wide" : "pair"}>
      <${Confusion} ...${showing} request=${point.request} noun="row" />
      <${Quality} ...${showing} />
    </div>`;
}
