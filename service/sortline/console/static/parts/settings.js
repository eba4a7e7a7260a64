// What an operating point was asked for, in a few words.

import { amount, counted, limitText, percent, typed } from "../format.js";
import { html } from "../ui.js";
import { defaultCosts, lanesByClass } from "./lanes.js";

const MOST_COSTS = 3;

function costPhrases({ classes, costs }, request) {
  const defaults = defaultCosts(classes, lanesByClass(classes, request));
  const cells = costs.flatMap((row, down) =>
    row.flatMap((cost, across) =>
      cost === defaults[down][across]
        ? []
        : `${classes[down]} → ${classes[across]} costs ${amount(cost)}`,
    ),
  );
  if (cells.length > MOST_COSTS) return [`${cells.length} costs set`];
  return cells.length ? cells : ["equal costs"];
}

function phrases({ request, prices }) {
  const { reject_cost, priors, tvf_price, lanes, limits, confidence = 0.95 } = request;
  const mix =
    prices.priors.length > 4
      ? "given"
      : prices.priors.map((share) => percent(share, 0)).join(" / ");
  return [
    ...costPhrases(prices, request),
    reject_cost != null &&
      (typeof reject_cost === "number"
        ? `a reject costs ${amount(reject_cost)}`
        : "reject costs by class"),
    tvf_price > 0 && `TVF costs ${amount(tvf_price)}`,
    priors && `feed mix ${mix}`,
    Object.keys(lanes ?? {}).length > 0 && counted(Object.keys(lanes).length, "lane"),
    ...(limits ?? []).map(limitText),
    limits?.length > 0 &&
      (confidence === null ? "limits not certified" : `${typed(100 * confidence)}% confidence`),
  ].filter(Boolean);
}

export const Settings = ({ point }) =>
  html`<ul class="chips">${phrases(point).map((phrase) => html`<li>${phrase}</li>`)}</ul>`;

const implies = (one, other) =>
  ["measure", "of", "as"].every((field) => (one[field] ?? null) === (other[field] ?? null)) &&
  (other.min != null ? (one.min ?? -Infinity) >= other.min : (one.max ?? Infinity) <= other.max);

/** The safeguards of the active point that the candidate does not have. */
export function dropped(active, candidate) {
  const [old, next] = [active.request, candidate.request];
  const isKept = (limit) => next.limits?.some((other) => implies(other, limit));
  const hasLanes = ({ lanes }) => Object.keys(lanes ?? {}).length > 0;
  return [
    ...(old.limits ?? []).filter((limit) => !isKept(limit)).map(limitText),
    hasLanes(old) && !hasLanes(next) && "the lanes",
    (old.reject_cost != null || active.tuning.reject > 0) &&
      next.reject_cost == null &&
      candidate.tuning.reject === 0 &&
      "the rejects",
  ].filter(Boolean);
}
