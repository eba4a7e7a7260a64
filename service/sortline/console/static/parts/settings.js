// What an operating point was asked for, in a few words.

import { amount, counted, percent } from "../format.js";
import { defaultCosts, laneCount, lanesByClass } from "../lanes.js";
import { confidenceText, limitText } from "../terms.js";
import { html } from "../ui.js";

const MOST_COSTS = 3;
const MOST_PRIORS = 4;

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
  const { reject_cost, priors, tvf_price, limits, confidence = 0.95 } = request;
  const mix =
    prices.priors.length > MOST_PRIORS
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
    laneCount(request) > 0 && counted(laneCount(request), "lane"),
    ...(limits ?? []).map(limitText),
    limits?.length > 0 &&
      (confidence === null ? "limits not certified" : confidenceText(confidence)),
  ].filter(Boolean);
}

export const Settings = ({ point }) =>
  html`<ul class="chips">${phrases(point).map((phrase) => html`<li>${phrase}</li>`)}</ul>`;
