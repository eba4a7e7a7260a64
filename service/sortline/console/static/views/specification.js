// The specification to train: where it starts from, its editor, and the button.

import { useAction, useAnswer } from "../answers.js";
import { get, path, post } from "../api.js";
import { Field, NameInput, Select, submitting } from "../parts/fields.js";
import { Failure } from "../parts/states.js";
import { html, useState } from "../ui.js";

const KINDS = [
  ["hierarchy", "Hierarchy, proposed from the data"],
  ["cascade", "Two-step cascade"],
];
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

export function Specification({ dataset, models, onQueued }) {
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
