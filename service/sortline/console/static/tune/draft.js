// The editor's contents, and their translation from and to a tuning request.
//
// A draft holds numbers as typed. Whatever is left alone goes back as the active point had it.

import { same } from "../answers.js";
import { limitText, own, parse, typed } from "../format.js";
import { defaultCosts, laneNames, lanesByClass } from "../parts/lanes.js";
import { isCascade } from "../parts/tree.js";

export class Unfinished extends Error {}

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

/** Throws Unfinished, naming the field, while the draft is not yet a request. */
export function requestOf(draft) {
  const { classes, priors } = draft;
  const perClass = (texts, what) =>
    Object.fromEntries(classes.map((name, at) => [name, number(texts[at], `${what} ${name}`)]));
  const oneRejectCost = new Set(draft.rejectCosts).size === 1;
  const rejectCost = () =>
    oneRejectCost
      ? number(draft.rejectCosts[0], "the cost of a reject")
      : perClass(draft.rejectCosts, "the cost of rejecting");
  return {
    ...costFields(draft),
    reject_cost: draft.mayReject ? rejectCost() : null,
    tvf_price: number(draft.tvfPrice, "the price of TVF"),
    priors: priors && perClass(priors, "the feed's share of"),
    lanes: lanesOf(draft),
    limits: draft.limits.map(limitOf),
    confidence: draft.confidence,
    method: draft.method,
    time_limit: number(draft.timeLimit, "the search time"),
  };
}

function number(text, what) {
  const value = parse(text);
  if (Number.isNaN(value)) throw new Unfinished(`Enter a number for ${what}, such as 2 or 0.5.`);
  return value;
}

/** The original cells, which may name lanes or be gains, under the cells that were edited. */
function costFields(draft) {
  const { origin, classes, lanes } = draft;
  const costs = costTexts(draft);
  const sameLanes = same(lanes, origin.lanes);
  const implied = sameLanes ? origin.costs : defaultCosts(classes, lanes);
  const cells = new Map(sameLanes ? givenCells(origin.request) : []);
  let { diagonal } = origin.request;
  classes.forEach((truth, down) =>
    classes.forEach((decision, across) => {
      const cost = number(costs[down][across], `the cost of ${truth} sent to ${decision}`);
      if (cost === implied[down][across]) return;
      if (down === across && cost > 0) diagonal ??= "cost";
      cells.set(truth, {
        ...cells.get(truth),
        [decision]: down === across && diagonal === "gain" ? -cost : cost,
      });
    }),
  );
  return { costs: Object.fromEntries(cells), diagonal };
}

function givenCells({ costs, cost_matrix }) {
  if (!cost_matrix) return Object.entries(costs ?? {});
  const { classes, values } = cost_matrix;
  return classes.map((truth, down) => [
    truth,
    Object.fromEntries(classes.map((name, at) => [name, values[down][at]])),
  ]);
}

function lanesOf({ classes, lanes }) {
  const names = laneNames(lanes);
  if (!names.length) return null;
  const homeless = classes.find((_, at) => !lanes[at].trim());
  if (homeless !== undefined) throw new Unfinished(`Give ${homeless} a lane, or clear the lanes.`);
  return Object.fromEntries(
    names.map((lane) => [lane, [...classes, null].filter((_, at) => lanes[at].trim() === lane)]),
  );
}

function limitOf({ measure, of, as, side, exact, text }, at) {
  const given = number(text, `limit ${at + 1}`);
  const limit = {
    measure,
    of,
    as,
    [side]: exact ?? (measure === "tvf" ? given : Number(typed(given / 100, 15))),
  };
  if (given < 0 || (measure !== "tvf" && given > 100))
    throw new Unfinished(`The limit ${limitText(limit)} is out of range.`);
  return limit;
}
