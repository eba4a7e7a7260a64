// What the service stores: models to export, import and delete, and data sets to delete.

import { useAction } from "../answers.js";
import { getFile, path, put } from "../api.js";
import { saveFile } from "../downloads.js";
import { counted, moment, sizeText } from "../format.js";
import { Card, Name, Table } from "../parts/cards.js";
import { datasetSize, useDatasets } from "../parts/datasets.js";
import { Field, FileField, NameInput, submitting } from "../parts/fields.js";
import { Awaited, Failure, Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { DeleteDataset, DeleteModel } from "./deletion.js";

export function Manage({ models, onChanged }) {
  const datasets = useDatasets();
  const [doomed, setDoomed] = useState(null);
  const close = () => {
    setDoomed(null);
    datasets.reload();
    onChanged();
  };
  const deleting = (Dialog, name) => html`
    <button class="small" onClick=${() => setDoomed({ Dialog, name })}>Delete…</button>`;
  const modelRow = ({ name, version, versions, classes, features, created_at }) => html`
    <${Row} key=${name} name=${name} stored=${created_at}
      contents="${sizeText(classes, features)}, ${counted(versions.length, "version")}; version ${version} serves">
      <${ExportModel} name=${name} />${deleting(DeleteModel, name)}
    <//>`;
  const datasetRow = (each) => html`
    <${Row} key=${each.name} name=${each.name} stored=${each.created_at} contents=${datasetSize(each)}>
      ${deleting(DeleteDataset, each.name)}
    <//>`;
  return html`
    <div class="manage">
      <div class="stack">
        <${Card} title="Models">${listOf(models.map(modelRow))}<//>
        <${Card} title="Data sets">
          <${Awaited} answer=${datasets} what="the data sets" keep>
            ${(all) => listOf(all.map(datasetRow))}
          <//>
        <//>
      </div>
      <${ImportModel} onImported=${onChanged} />
    </div>
    ${doomed && html`<${doomed.Dialog} name=${doomed.name} onClose=${close} />`}`;
}

const listOf = (rows) =>
  rows.length
    ? html`<${Table} kind="stored" columns=${["Name", "Contents", "Stored", ""]}>${rows}<//>`
    : html`<p class="hint">None is stored yet.</p>`;

const Row = ({ name, contents, stored, children }) => html`
  <tr>
    <th scope="row"><${Name}>${name}<//></th>
    <td>${contents}</td>
    <td class="muted">${moment(stored)}</td>
    <td>${children}</td>
  </tr>`;

function ExportModel({ name }) {
  const save = useAction(async () =>
    saveFile(`${name}.sortline`, await getFile(path`/models/${name}/export`)),
  );
  return html`
    <${Failure} error=${save.error} />
    <button class="small" aria-busy=${save.busy} onClick=${save.run}>Export</button>`;
}

function ImportModel({ onImported }) {
  const [file, setFile] = useState(null);
  const [name, setName] = useState("");
  const store = useAction(async () => {
    await put(path`/models/${name}/import`, file);
    onImported();
    return name;
  });
  return html`
    <${Card} title="Import a model" hint="It comes with its versions and points, and serves at once.">
      <form class="stack" onSubmit=${submitting(store.run)}>
        <${FileField} label="An exported model" onFile=${setFile} onName=${setName} />
        <${Field} label="Model name"><${NameInput} value=${name} onChange=${setName} /><//>
        <${Failure} error=${store.error} title="The model was not imported" />
        ${store.value && html`<${Notice} tone="good">Imported as <b>${store.value}</b>.<//>`}
        <div class="row"><button class="primary" aria-busy=${store.busy}>Import</button></div>
      </form>
    <//>`;
}
