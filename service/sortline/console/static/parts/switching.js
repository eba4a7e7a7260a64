// The confirmation that stands before every change to what the line is served.

import { same, useAction } from "../answers.js";
import { get, path, put } from "../api.js";
import { METHODS } from "../format.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { Change, Table } from "./cards.js";
import { Check } from "./fields.js";
import { MEASURES } from "./measures.js";
import { Settings, dropped } from "./settings.js";
import { Failure, Notice } from "./states.js";

/**
 * `candidate` is a preview or a stored point of `version`, and `against` is the active point's
 * report on the same rows and costs, if there is one. `pointId()` gives the id to activate, or
 * null to stay open. `onClose` gets the id that was activated, or null.
 */
export function SwitchDialog({
  title,
  verb,
  model,
  active,
  version,
  candidate,
  against,
  pointId,
  onClose,
  children,
}) {
  const dialog = useRef();
  const [shown] = useState(active);
  const [accepted, setAccepted] = useState(false);
  const newFeatures = !same(version.features, model.features);
  const lost = dropped(shown, candidate);
  useLayoutEffect(() => dialog.current.showModal(), []);

  const confirm = useAction(async () => {
    const id = await pointId();
    if (id === null) return;
    if ((await get(path`/models/${model.name}`)).operating_point !== shown.id) {
      throw new Error(
        "Another point was activated in the meantime. Cancel, and compare with that one.",
      );
    }
    await put(path`/models/${model.name}/active`, {
      operating_point: id,
      accept_new_features: accepted,
    });
    dialog.current.close(id);
  });

  return html`
    <dialog ref=${dialog} aria-label=${title} closedby=${confirm.busy ? "none" : "closerequest"}
      onCancel=${(event) => confirm.busy && event.preventDefault()}
      onClose=${() => onClose(dialog.current.returnValue || null)}>
      <h2>${title}</h2>
      <p class="hint">
        Every line that calls <b>${model.name}</b> changes over at once. You can roll back from the history.
      </p>
      ${children}
      <${Comparison} report=${candidate.tuning} against=${against} />
      <p class="hint">
        Version ${version.version}, ${METHODS[candidate.method].toLowerCase()}. Both columns are${" "}
        measured on the tuning rows, under these settings:
      </p>
      <${Settings} point=${candidate} />
      ${lost.length > 0 && html`
        <${Notice} tone="warn" title="No longer in force after this change">${lost.join("; ")}<//>`}
      ${newFeatures && html`
        <${Notice} tone="warn" title="This version reads other features">
          ${version.features.join(", ")}
          <${Check} checked=${accepted} onChange=${setAccepted}>The line sends these features<//>
        <//>`}
      <${Failure} error=${confirm.error} />
      <footer>
        <button autofocus disabled=${confirm.busy}
          onClick=${() => dialog.current.close("")}>Cancel</button>
        <button class="primary" disabled=${newFeatures && !accepted} aria-busy=${confirm.busy}
          onClick=${confirm.run}>${verb}</button>
      </footer>
    </dialog>`;
}

const Comparison = ({ report, against }) => html`
  <${Table} kind="numbers" columns=${["Measure", "Now", "After", "Change"]}>
    ${MEASURES.map(({ title, of, show, gap }) => html`
      <tr>
        <th scope="row">${title}</th>
        <td class="muted">${show(against && of(against))}</td>
        <td><b>${show(of(report))}</b></td>
        <td>
          <${Change} value=${of(report)} from=${against && of(against)} better=${-1} show=${gap} />
        </td>
      </tr>`)}
  <//>`;
