// The stored data sets, for the views that choose among them.

import { useAnswer } from "../answers.js";
import { get } from "../api.js";
import { counted, sizeText } from "../format.js";
import { html } from "../ui.js";
import { Select } from "./fields.js";

export const useDatasets = () => useAnswer("datasets", () => get("/datasets"));

export const DatasetSelect = ({ datasets, value, onChange }) => html`
  <${Select} label="Data set" value=${value?.name} options=${datasets.map(({ name }) => name)}
    onChange=${(name) => onChange(datasets.find((each) => each.name === name))} />`;

export const datasetSize = ({ rows, weighted, classes, features }) =>
  `${counted(rows, "row")}${weighted ? " with mass" : ""}, ${sizeText(Object.keys(classes), features)}`;
