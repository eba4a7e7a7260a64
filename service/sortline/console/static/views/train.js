// From a file to a trained model.

import { useAction, useAnswer } from "../answers.js";
import { get, path, post } from "../api.js";
import { classColour, count, counted, sizeText } from "../format.js";
import { Card, ClassName, Meter } from "../parts/cards.js";
import { Field, NameInput, Select, submitting } from "../parts/fields.js";
import { Awaited, Failure, Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { Jobs, useJobs } from "./jobs.js";
import { Upload } from "./upload.js";

const KINDS = [
  ["hierarchy", "Hierarchy, proposed from the data"],
  ["cascade", "Two-step cascade"],
];
const CASCADE = {
  first: { classifier: { type: "logistic" } },
  second: { classifier: { type: "svm" }, pool: "bagging", size: 10 },
};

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
          <${Training} key=${dataset.name} dataset=${dataset} models=${models}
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
      ${Object.entries(classes).map(([name, own], at) => html`
        <${ClassName} name=${name} at=${at} /><${Meter} share=${own / most}
          colour=${classColour(at)} /><span>${count(own)}</span>`)}
    </div>`;
}

/** JSON with each innermost object or list on one line. Strings are passed over whole. */
const layOut = (spec) =>
  JSON.stringify(spec, null, 2).replace(
    /"(?:\\.|[^"\\])*"|[{[](?:"(?:\\.|[^"\\])*"|[^"{}[\]])*[}\]]/g,
    (part) => part.replace(/\n */g, " "),
  );

function parseSpec(text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`The specification is not valid JSON: ${error.message}`);
  }
}

function Training({ dataset, models, onQueued }) {
  const [name, setName] = useState(dataset.name);
  const [kind, setKind] = useState("hierarchy");
  const [edited, setEdited] = useState({});
  const proposal = useAnswer(kind, async () =>
    layOut(
      kind === "cascade"
        ? { dataset: dataset.name, cascade: CASCADE }
        : await get(path`/datasets/${dataset.name}/proposal`),
    ),
  );
  const text = edited[kind] ?? (proposal.fresh ? proposal.value : "");
  const train = useAction(async () => {
    await post(path`/models/${name}/versions`, parseSpec(text));
    onQueued();
    scrollTo(0, 0);
  });
  return html`
    <form class="stack" onSubmit=${submitting(train.run)}>
      <div class="fields">
        <${Field} label="Model name"><${NameInput} value=${name} onChange=${setName} /><//>
        <${Field} label="Kind">
          <${Select} label="Kind" value=${kind} options=${KINDS} onChange=${setKind} />
        <//>
      </div>
      <${Failure} error=${proposal.error} title="No tree could be proposed"
        retry=${proposal.reload} />
      <${Field} label="Specification">
        <textarea required rows="20" wrap="off" spellcheck=${false} value=${text}
          placeholder=${proposal.pending ? "Proposing a tree…" : ""}
          onInput=${(event) => setEdited({ ...edited, [kind]: event.target.value })} />
      <//>
      <${Failure} error=${train.error} title="Training did not start" />
      <div class="row">
        <button class="primary" disabled=${!text} aria-busy=${train.busy}>Train</button>
        <p class="hint">
          ${
            models.some((model) => model.name === name)
              ? `This adds a version to ${name}, which serves only once you activate one of its points.`
              : "A new model serves as soon as it is trained."
          }
        </p>
      </div>
    </form>`;
}
