// The specification to train: where it starts from, its editor, and the button.

import { useAction, useAnswer } from "../answers.js";
import { get, path, post } from "../api.js";
import { Field, NameInput, Select, submitting } from "../parts/fields.js";
import { Failure } from "../parts/states.js";
import { html, useState } from "../ui.js";

const CASCADE = {
  first: { classifier: { type: "logistic" } },
  second: { classifier: { type: "svm" }, pool: "bagging", size: 10 },
};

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

/** Each starting point's name, its caption, and a way to get it. `model` may be missing. */
function startsFor(dataset, model) {
  const served = async () => {
    const { specification } = await get(path`/models/${model.name}/versions/${model.version}`);
    return { ...specification, dataset: dataset.name };
  };
  return [
    [
      "hierarchy",
      "A hierarchy proposed from the data",
      () => get(path`/datasets/${dataset.name}/proposal`),
    ],
    ["cascade", "A two-step cascade", async () => ({ dataset: dataset.name, cascade: CASCADE })],
    ...(model
      ? [[`${model.name}/${model.version}`, `Version ${model.version} of ${model.name}`, served]]
      : []),
  ];
}

export function Specification({ dataset, models, onQueued }) {
  const [name, setName] = useState(dataset.name);
  const [chosen, setChosen] = useState(null);
  const [edited, setEdited] = useState({});
  const model = models.find((each) => each.name === name);
  const starts = startsFor(dataset, model);
  const [start, , ask] = starts.find(([each]) => each === chosen) ?? starts[0];
  const proposal = useAnswer(start, async () => layOut(await ask()));
  const text = edited[start] ?? (proposal.fresh ? proposal.value : "");
  const train = useAction(async () => {
    await post(path`/models/${name}/versions`, parseSpec(text));
    onQueued();
    scrollTo(0, 0);
  });
  return html`
    <form class="stack" onSubmit=${submitting(train.run)}>
      <div class="fields">
        <${Field} label="Model name"><${NameInput} value=${name} onChange=${setName} /><//>
        <${Field} label="Start from">
          <${Select} label="Start from" value=${start} options=${starts} onChange=${setChosen} />
        <//>
      </div>
      <${Failure} error=${proposal.error} title="There is no specification to start from"
        retry=${proposal.reload} />
      <${Field} label="Specification">
        <textarea required rows="20" wrap="off" spellcheck=${false} value=${text}
          placeholder=${proposal.pending ? "Proposing a tree…" : ""}
          onInput=${(event) => setEdited({ ...edited, [start]: event.target.value })} />
      <//>
      <${Failure} error=${train.error} title="Training did not start" />
      <div class="row">
        <button class="primary" disabled=${!text} aria-busy=${train.busy}>Train</button>
        <p class="hint">
          ${model
            ? `This adds a version to ${name}, which serves only once you activate one of its points.`
            : "A new model serves as soon as it is trained."}
        </p>
      </div>
    </form>`;
}
