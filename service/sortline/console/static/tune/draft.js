// The editor's contents: a point's request, with its numbers as the operator types them.

import { typed } from "../format.js";
import { own, same } from "../json.js";
import { defaultCosts, lanesByClass } from "../lanes.js";
import { isCascade } from "../nodes.js";

/** The active point's request and full costs, if they speak of these classes; else equal costs. */
export function draftOf(active, version) {
  const { classes } = version;
  const fits = same(active.prices.classes.toSorted(), classes.toSorted());
  const request = fits ? active.request : {};
  const order = classes.map((name) => active.prices.classes.indexOf(name));
  const lanes = lanesByClass(classes, request);
  const defaults = defaultCosts(classes, lanes);
  const costs = fits
    ? order.map((down) => order.map((across) => active.prices.costs[down][across]))
    : defaults;
  return {
    origin: { id: active.id, fits, request, costs, lanes },
    classes,
    costs: costs.map((row, down) =>
      row.map((cost, across) => (cost === defaults[down][across] ? null : String(cost))),
    ),
    priors: request.priors ? classes.map((name) => String(own(request.priors, name) ?? 0)) : null,
    /** One lane a class, and then that of the rejects. */
    lanes,
    // A cascade's first point rejects rows, and counts each like an error.
    ...termsOf(isCascade(version) ? { reject_cost: 1, ...request } : request, classes),
  };
}

/** The fields in which a point of a trade-off curve differs from the request that traced it. */
export function termsOf(
  { reject_cost, tvf_price = 0, limits, confidence = 0.95, method = "auto", time_limit = 1 },
  classes,
) {
  const rejectCost = (name) =>
    typeof reject_cost === "number" ? reject_cost : reject_cost ? reject_cost[name] : 0.5;
  return {
    mayReject: reject_cost != null,
    rejectCosts: classes.map((name) => String(rejectCost(name))),
    tvfPrice: String(tvf_price),
    limits: (limits ?? []).map(limitDraft),
    confidence,
    method,
    timeLimit: String(time_limit),
  };
}

/** `exact` keeps the digits that `text` rounds away, until the text is edited. */
export function limitDraft({ measure, of, as, min, max }) {
  const exact = min ?? max;
  return {
    measure,
    of,
    as,
    side: min != null ? "min" : "max",
    exact,
    text: typed(measure === "tvf" ? exact : 100 * exact),
  };
}

/** The text of every cell. One that was never priced follows the lanes. */
export function costTexts({ classes, lanes, costs }) {
  return defaultCosts(classes, lanes).map((row, down) =>
    row.map((cost, across) => costs[down][across] ?? String(cost)),
  );
}
