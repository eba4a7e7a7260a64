// The four measures by which a point is set beside the active one. Lower is better for each.

import { amount, percent, roughly } from "../format.js";

const rate = (share) => percent(share, 2);

/** A difference between two shares, in percentage points. */
export const points = (gap, decimals = 2) => (100 * gap).toFixed(decimals);

export const MEASURES = [
  { title: "Cost a row", of: (report) => report.loss, show: amount, gap: roughly },
  { title: "Errors", of: (report) => report.feed.error, show: rate, gap: points },
  { title: "Rejects", of: (report) => report.feed.reject, show: rate, gap: points },
  { title: "TVF a row", of: (report) => report.feed.mean_tvf, show: amount, gap: roughly },
];
