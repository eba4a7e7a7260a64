// The modal question that stands before a change to what is served or stored.

import { useAction } from "../answers.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { Failure } from "./states.js";

/**
 * `act()` runs on `verb`. It gives the text that `onClose` gets, or null to stay open. After
 * Cancel or Escape, `onClose` gets null.
 */
export function Confirmation({ title, verb, tone = "primary", blocked, act, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  const confirmed = useAction(async () => {
    const outcome = await act();
    if (outcome !== null) dialog.current.close(outcome);
  });
  return html`
    <dialog ref=${dialog} aria-label=${title} closedby=${confirmed.busy ? "none" : "closerequest"}
      onCancel=${(event) => confirmed.busy && event.preventDefault()}
      onClose=${() => onClose(dialog.current.returnValue || null)}>
      <h2>${title}</h2>
      ${children}
      <${Failure} error=${confirmed.error} />
      <footer>
        <button autofocus disabled=${confirmed.busy}
          onClick=${() => dialog.current.close("")}>Cancel</button>
        <button class=${tone} disabled=${blocked} aria-busy=${confirmed.busy}
          onClick=${confirmed.run}>${verb}</button>
      </footer>
    </dialog>`;
}
