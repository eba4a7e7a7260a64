// The confirmations for deleting a model and a data set.

import { path, remove } from "../api.js";
import { Confirmation } from "../parts/confirmation.js";
import { Check, Field, TextInput } from "../parts/fields.js";
import { Notice } from "../parts/states.js";
import { html, useState } from "../ui.js";

export function DeleteModel({ name, onClose }) {
  const [given, setGiven] = useState("");
  const act = () => remove(path`/models/${name}?force=true`).then(() => name);
  return html`
    <${Confirmation} title="Delete this model?" verb="Delete" tone="danger"
      blocked=${given !== name} act=${act} onClose=${onClose}>
      <${Notice} tone="warn" title="Every line that calls ${name} fails from then on">
        Its versions and points are deleted for good. Export it first to keep a copy.
      <//>
      <${Field} label="Type the model's name to confirm">
        <${TextInput} value=${given} onChange=${setGiven} />
      <//>
    <//>`;
}

/** One that is in use also takes a tick, after the service has said what uses it. */
export function DeleteDataset({ name, onClose }) {
  const [inUse, setInUse] = useState(null);
  const [force, setForce] = useState(false);
  async function act() {
    try {
      await remove(path`/datasets/${name}?force=${force}`);
      return name;
    } catch (error) {
      if (error.status !== 409 || inUse) throw error;
      setInUse(error);
      return null;
    }
  }
  return html`
    <${Confirmation} title="Delete this data set?" verb="Delete" tone="danger"
      blocked=${inUse && !force} act=${act} onClose=${onClose}>
      <p class="hint">The rows of <b>${name}</b> are deleted for good. Models go on serving.</p>
      ${inUse && html`
        <${Notice} tone="warn" title="It is in use">
          ${inUse.message}
          <${Check} checked=${force} onChange=${setForce}>Delete it anyway<//>
        <//>`}
    <//>`;
}
