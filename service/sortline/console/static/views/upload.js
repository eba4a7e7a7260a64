// Sending a file of labelled rows to the service.

import { useAction } from "../answers.js";
import { path, put } from "../api.js";
import { Field, FileField, NameInput, Select, TextInput, submitting } from "../parts/fields.js";
import { Failure } from "../parts/states.js";
import { html, useState } from "../ui.js";

const AUTOMATIC = ["", "Tell from the file"];

/** The upload route's options: a name, a caption, and any choices. */
const OPTIONS = [
  ["ignore", "Columns to leave out"],
  ["keep", "Id-like columns to keep"],
  ["weight", "Column of mass"],
  ["one_hot", "One-hot class columns"],
  [
    "missing",
    "Missing cells",
    [
      ["", "Refuse the file"],
      ["drop_rows", "Drop their rows"],
      ["drop_columns", "Drop their columns"],
    ],
  ],
  [
    "similar_labels",
    "Near-equal labels",
    [
      ["", "Refuse the file"],
      ["merge", "Merge them"],
      ["keep", "Keep them apart"],
    ],
  ],
  ["sheet", "Excel sheet"],
  ["header", "Header row, or 0"],
  ["delimiter", "Separator", [AUTOMATIC, "comma", "semicolon", "tab", "pipe", "space"]],
  ["decimal", "Decimal mark", [AUTOMATIC, "point", "comma"]],
  ["encoding", "Text encoding"],
];

/** A field shows its option's name, which the service's messages refer to. */
const named = (caption, option) => html`${caption} <code>${option}</code>`;

export function Upload({ onUploaded }) {
  const [file, setFile] = useState(null);
  const [name, setName] = useState("");
  const [options, setOptions] = useState({});
  const set = (option) => (value) => setOptions({ ...options, [option]: value });
  const upload = useAction(async () => {
    const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
    onUploaded(await put(`${path`/datasets/${name}`}?${query}`, file));
  });
  return html`
    <form class="stack" onSubmit=${submitting(upload.run)}>
      <${FileField} label="File: CSV, TSV, Excel, Parquet or JSON" onFile=${setFile}
        onName=${setName} />
      <div class="fields">
        <${Field} label="Data set name"><${NameInput} value=${name} onChange=${setName} /><//>
        <${Field} label=${named("Class column", "label")}>
          <${TextInput} label="Class column" placeholder="label" value=${options.label ?? ""}
            onChange=${set("label")} />
        <//>
      </div>
      <details>
        <summary>How to read the file</summary>
        <div class="fields">
          ${OPTIONS.map(([option, caption, choices]) => html`
            <${Field} label=${named(caption, option)}>
              <${choices ? Select : TextInput} value=${options[option] ?? ""} options=${choices}
                onChange=${set(option)} />
            <//>`)}
        </div>
      </details>
      <${Failure} error=${upload.error} title="The file was not stored" />
      <div class="row"><button class="primary" aria-busy=${upload.busy}>Upload</button></div>
    </form>`;
}
