// How the point is searched for, and what the search says of its result.

import { Card } from "../parts/cards.js";
import { Field, NumberInput, Select } from "../parts/fields.js";
import { Notice } from "../parts/states.js";
import { METHODS } from "../terms.js";
import { html } from "../ui.js";

export const Search = ({ draft, edit, result }) => html`
  <${Card} title="Search">
    <div class="row">
      <${Field} label="Method">
        <${Select} label="Method" value=${draft.method} options=${Object.entries(METHODS)}
          onChange=${(method) => edit({ method })} />
      <//>
      <${Field} label="Seconds at most">
        <${NumberInput} value=${draft.timeLimit} onChange=${(timeLimit) => edit({ timeLimit })} />
      <//>
    </div>
    ${result && html`
      <p class="hint">
        <b>${METHODS[result.method]}${result.proven_optimal && ", proven optimal"}.</b> ${result.reason}
      </p>
      ${result.notes.map((note) => html`<${Notice}>${note}<//>`)}`}
  <//>`;
