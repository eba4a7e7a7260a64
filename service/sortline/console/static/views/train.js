// From a file to a trained model.

import { classColour } from "../colours.js";
import { count } from "../format.js";
import { Card, ClassName, Meter } from "../parts/cards.js";
import { DatasetSelect, datasetSize, useDatasets } from "../parts/datasets.js";
import { Awaited, Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { Jobs, useJobs } from "./jobs.js";
import { Specification } from "./specification.js";
import { Upload } from "./upload.js";

export function Train({ models, onChanged }) {
  const [dataset, setDataset] = useState(null);
  const datasets = useDatasets();
  const jobs = useJobs(onChanged);
  const uploaded = (stored) => {
    setDataset(stored);
    datasets.reload();
  };
  const choice = (all) =>
    all.length
      ? html`<${DatasetSelect} datasets=${all} value=${dataset} onChange=${setDataset} />`
      : html`<p class="hint">None is stored yet.</p>`;
  return html`
    <${Jobs} jobs=${jobs} models=${models} />
    <div class="training">
      <div class="stack">
        <${Card} title="1. Upload labelled rows"><${Upload} onUploaded=${uploaded} /><//>
        <${Card} title="2. Check the data set"
          hint=${!dataset && datasets.value?.length > 0 && "Upload a file, or choose one that is stored."}>
          <${Awaited} answer=${datasets} what="the data sets" keep>${choice}<//>
          ${dataset && html`<${Contents} dataset=${dataset} />`}
        <//>
      </div>
      <${Card} title="3. Train a model"
        hint=${!dataset && "Upload or choose a data set, and the service proposes a tree for you to train or edit."}>
        ${dataset && html`
          <${Specification} key=${dataset.name} dataset=${dataset} models=${models}
            onQueued=${jobs.reload} />`}
      <//>
    </div>`;
}

function Contents({ dataset }) {
  const { features, classes, notes } = dataset;
  const most = Math.max(...Object.values(classes));
  return html`
    <details>
      <summary>${datasetSize(dataset)}</summary>
      <p class="hint">${features.join(", ")}</p>
    </details>
    ${notes.map((note) => html`<${Notice} tone="warn">${note}<//>`)}
    <div class="shares">
      ${Object.entries(classes).map(([name, size], at) => html`
        <${ClassName} name=${name} at=${at} /><${Meter} share=${size / most}
          colour=${classColour(at)} /><span>${count(size)}</span>`)}
    </div>`;
}
