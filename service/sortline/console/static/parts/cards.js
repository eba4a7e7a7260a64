// The pieces that every view is laid out from.

import { classColour } from "../colours.js";
import { saveCsv } from "../downloads.js";
import { html } from "../ui.js";

export const Card = ({ title, hint, tools, children, kind = "", ...rest }) => html`
  <section class="card ${kind}" aria-label=${title} ...${rest}>
    <header><h2>${title}</h2><div class="tools">${tools}</div></header>
    ${hint && html`<p class="hint">${hint}</p>`}
    ${children}
  </section>`;

export const Name = ({ children }) => html`<bdi class="name" title=${children}>${children}</bdi>`;

export const ClassName = ({ name, at }) => html`
  <span class="class"><i style=${{ background: classColour(at) }} /><${Name}>${name}<//></span>`;

/** A share of 1 as a bar, with an optional second share as a mark on it. */
export const Meter = ({ share, mark, colour }) => html`
  <span class="meter" aria-hidden="true">
    <i style=${{ width: `${100 * (share || 0)}%`, background: colour }} />
    ${mark != null && html`<b style=${{ left: `${100 * mark}%` }} />`}
  </span>`;

/** A table. `columns` are the headings, and the children are its rows. */
export const Table = ({ columns, kind = "", children }) => html`
  <table class="list ${kind}">
    <thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
    <tbody>${children}</tbody>
  </table>`;

export const Export = ({ name, rows, disabled }) => html`
  <button class="quiet" disabled=${disabled}
    onClick=${() => saveCsv(name, rows())}>Export CSV</button>`;
