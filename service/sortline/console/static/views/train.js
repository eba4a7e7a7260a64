// From a file to a trained model.

import { useAnswer } from "../answers.js";
import { get } from "../api.js";
import { classColour } from "../colours.js";
import { count, counted, sizeText } from "../format.js";
import { Card, ClassName, Meter } from "../parts/cards.js";
import { Select } from "../parts/fields.js";
import { Awaited, Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { Jobs, useJobs } from "./jobs.js";
import { Specification } from "./specification.js";
import { Upload } from "./upload.js";

export function Train({ models, onTrained }) {
  const [dataset, setDataset] = useState(null);
  const datasets = useAnswer("datasets", () => get("/datasets"));
  const jobs = useJobs(onTrained);
  const uploaded = (stored) => {
    setDataset(stored);
    datasets.reload();
  };
  const choice = (all) =>
    all.length
      ? html`
        <${Select} label="Data set" value=${dataset?.name} options=${all.map(({ name }) => name)}
          onChange=${(name) => setDataset(all.find((each) => each.name === name))} />`
      : html`<p class="hint">None is stored yet.</p>`;
  return html`
    <${Jobs} jobs=${jobs} models=${models} />
    <div class="training">
      <div class="stack">
        <${Card} title="1. Upload labelled rows"><${Upload} onUploaded=${uploaded} /><//>
        <${Card} title="2. Check the data set"
          hint=${!dataset && "Upload a file, or choose one that is already stored."}>
          <${Awaited} answer=${datasets} what="the data sets" keep>${choice}<//>
          ${dataset && html`<${Contents} ...${dataset} />`}
        <//>
      </div>
      <${Card} title="3. Train a model"
        hint=${!dataset && "Once there is a data set, the service proposes a tree for you to train or edit."}>
        ${dataset && html`
          <${Specification} key=${dataset.name} dataset=${dataset} models=${models}
            onQueued=${jobs.reload} />`}
      <//>
    </div>`;
}

function Contents({ rows, features, classes, weighted, notes }) {
  const most = Math.max(...Object.values(classes));
  return html`
    <details>
      <summary>
        ${counted(rows, "row")}${weighted && " with mass"}, ${sizeText(Object.keys(classes), features)}
      </summary>
      <p class="hint">${features.join(", ")}</p>
    </details>
    ${notes.map((note) => html`<${Notice} tone="warn">${note}<//>`)}
    <div class="shares">
      ${Object.entries(classes).map(([name, size], at) => html`
        <${ClassName} name=${name} at=${at} /><${Meter} share=${size / most}
          colour=${classColour(at)} /><span>${count(size)}</span>`)}
    </div>`;
}
