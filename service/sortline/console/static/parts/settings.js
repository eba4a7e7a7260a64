// What an operating point was asked for, in a few words.

import { amount, counted, limitText, percent, typed } from "../format.js";
import { html } from "../ui.js";

const MOST_COSTS = 3;

function costPhrases({ classes, costs }) {
  const cells = costs.flatMap((row, down) =>
    row.flatMap((cost, across) => (cost === Number(down !== across) ? [] : `${classes[down]} → ${classes[across]} costs ${amount(cost)}`)),
  );
  if (cells.length > MOST_COSTS) return [`${cells.length} costs set`];
  return cells.length ? cells : ["equal costs"];
}

function phrases({ request, prices }) {
  const { reject_cost, priors, tvf_price, lanes, limits, confidence = 0.95 } = request;
  const mix = prices.priors.length > 4 ? "given" : prices.priors.map((share) => percent(share, 0)).join(" / ");
  return [
    ...costPhrases(prices),
    reject_cost != null && (typeof reject_cost === "number" ? `a reject costs ${amount(reject_cost)}` : "reject costs by class"),
    tvf_price > 0 && `TVF costs ${amount(tvf_price)}`,
    priors && `feed mix ${mix}`,
    Object.keys(lanes ?? {}).length > 0 && counted(Object.keys(lanes).length, "lane"),
    ...(limits ?? []).map(limitText),
    limits?.length > 0 && (confidence === null ? "limits not certified" : `${typed(100 * confidence)}% confidence`),
  ].filter(Boolean);
}

export const Settings = ({ point }) => html`<ul class="chips">${phrases(point).map((phrase) => html`<li>${phrase}</li>`)}</ul>`;

/** The safeguards of the active point that the candidate does not have. */
export function dropped(active, candidate) {
  const [old, next] = [active.request, candidate.request];
  const kept = (next.limits ?? []).map(limitText);
  const hasLanes = ({ lanes }) => Object.keys(lanes ?? {}).length > 0;
  return [
    ...(old.limits ?? []).map(limitText).filter((text) => !kept.includes(text)),
    hasLanes(old) && !hasLanes(next) && "the lanes",
    (old.reject_cost != null || active.tuning.reject > 0) && next.reject_cost == null && candidate.tuning.reject === 0 && "the rejects",
  ].filter(Boolean);
}
