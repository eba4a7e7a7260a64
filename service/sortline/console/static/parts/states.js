// What a view shows in place of its content: loading, empty, or failed.

import { html } from "../ui.js";

/** The same request would be refused again. */
const REFUSED = 422;

export const Loading = ({ children }) =>
  html`<p class="loading" role="status"><span class="spinner" />${children}</p>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty"><h2>${title}</h2>${children}</div>`;

/** `tone` is "bad", "warn", "good" or "plain". */
export const Notice = ({ tone = "plain", title, action, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}>
    <div>${title && html`<strong>${title}</strong>`}${children}</div>
    ${action}
  </div>`;

/** The service puts the names of options in backticks. */
const withCode = (message) =>
  message.split(/`(\w+)`/).map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const Failure = ({ error, title, retry }) =>
  error &&
  html`
    <${Notice} tone="bad" title=${title}
      action=${retry && error.status !== REFUSED && html`
        <button onClick=${retry}>Try again</button>`}>
      ${withCode(error.message)}
    <//>`;

/** Calls its child with the value of a `useAnswer`. With `keep`, the last good value stays up. */
export function Awaited({ answer, what, keep, children }) {
  if (answer.fresh || (keep && answer.value !== undefined)) return children(answer.value);
  if (answer.error)
    return html`
      <${Failure} error=${answer.error} title="Could not load ${what}" retry=${answer.reload} />`;
  return html`<${Loading}>Loading ${what}…<//>`;
}
