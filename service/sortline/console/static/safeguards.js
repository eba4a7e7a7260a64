// What the line would lose by a switch from one point to another.

import { own } from "./json.js";
import { laneCount } from "./lanes.js";
import { limitText } from "./terms.js";

const implies = (one, other) =>
  ["measure", "of", "as"].every((field) => (one[field] ?? null) === (other[field] ?? null)) &&
  (other.min != null ? (one.min ?? -Infinity) >= other.min : (one.max ?? Infinity) <= other.max);

/** The safeguards of the active point that the candidate does not have. */
export function dropped(active, candidate) {
  const [old, next] = [active.request, candidate.request];
  const isKept = (limit) => next.limits?.some((other) => implies(other, limit));
  return [
    ...(old.limits ?? []).filter((limit) => !isKept(limit)).map(limitText),
    laneCount(old) > 0 && laneCount(next) === 0 && "the lanes",
    (old.reject_cost != null || active.tuning.reject > 0) &&
      next.reject_cost == null &&
      candidate.tuning.reject === 0 &&
      "the rejects",
  ].filter(Boolean);
}

/** The classes that the active point sends rows to and the candidate does not, or its lanes. */
export function emptied(active, candidate) {
  const group = laneCount(candidate.request) > 0 ? "lanes" : "classes";
  const before = active.tuning.feed[group] ?? {};
  return Object.entries(candidate.tuning.feed[group])
    .filter(([name, { share }]) => share === 0 && own(before, name)?.share > 0)
    .map(([name]) => name);
}
