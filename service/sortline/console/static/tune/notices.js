// Why there is no preview, and what else the operator should know before activating one.

import { isCascade } from "../nodes.js";
import { Failure, Notice } from "../parts/states.js";
import { limitText, limitValue } from "../terms.js";
import { html } from "../ui.js";
import { limitDraft } from "./draft.js";

export function Obstacle({ unfinished, preview, draft, edit }) {
  const { error } = preview;
  if (unfinished) return html`<${Notice} tone="warn">${unfinished.message}<//>`;
  if (error?.limit) return html`<${UnmetLimit} error=${error} draft=${draft} edit=${edit} />`;
  return html`<${Failure} error=${error} retry=${preview.reload} />`;
}

/** Rounded towards the side that is easier to meet. */
function loosened(best, side, measure) {
  const steps = measure === "tvf" ? 100 : 10_000;
  return (side === "min" ? Math.floor : Math.ceil)(best * steps) / steps;
}

function UnmetLimit({ error, draft, edit }) {
  const { limit, best_reachable } = error;
  const side = limit.min != null ? "min" : "max";
  const best = best_reachable == null ? null : loosened(best_reachable, side, limit.measure);
  const at = draft.limits.findIndex(
    (each) =>
      each.side === side &&
      ["measure", "of", "as", "text"].every((field) => each[field] === limitDraft(limit)[field]),
  );
  const settle = () =>
    edit({ limits: draft.limits.with(at, limitDraft({ ...limit, [side]: best })) });
  const title = [
    `Cannot meet ${limitText(limit)}.`,
    best !== null && `The best reachable is ${limitValue(limit.measure, best)}.`,
  ];
  return html`
    <${Notice} tone="bad" title=${title.filter(Boolean).join(" ")}
      action=${best !== null && at >= 0 && html`
        <button onClick=${settle}>Try ${limitValue(limit.measure, best)}</button>`}>
      Loosen the limit${draft.confidence !== null && ", lower its confidence, or train on more rows"}.
      <details><summary>Why</summary>${error.message}</details>
    <//>`;
}

export function Reminders({ version, active, draft, moved }) {
  const unpriced = isCascade(version) && !("reject_cost" in draft.origin.request);
  return html`
    ${moved && html`
      <${Notice} tone="warn" title="The active point changed while you were editing">
        Your edits are kept, and are compared with the new point. Reset starts from its settings.
      <//>`}
    ${version.version !== active.version && html`
      <${Notice} title="Version ${version.version} is not serving">
        The active point belongs to version ${active.version}, so it has no figures on these rows.
        ${!draft.origin.fits && " The classes differ too, so the editor starts from equal costs and no limits."}
      <//>`}
    ${unpriced && draft.mayReject && draft.rejectCosts.every((cost) => cost === "1") && html`
      <${Notice} title="Set the cost of a reject">
        A cascade starts at thresholds that bound its errors, with no price on a reject. At a cost of 1, a reject is as dear as an error and seldom pays.
      <//>`}`;
}
