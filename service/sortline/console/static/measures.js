// The measures by which points are compared.

import { amount, percent, roughly } from "./format.js";
import { own } from "./json.js";

/** A difference between two shares, in percentage points. */
export const points = (gap, decimals = 2) => (100 * gap).toFixed(decimals);

const AMOUNT = { show: amount, gap: roughly };
const SHARE = { isShare: true, show: (share) => percent(share, 2), gap: points };

const quality =
  (field) =>
  ({ feed }, subject) =>
    (own(feed.lanes ?? {}, subject) ?? own(feed.classes, subject))?.[field];

/**
 * `of(report, subject)` reads a measure, where the subject is a class or a lane. `show` and `gap`
 * write a value and a difference, and `better` is the sign of a good change.
 */
export const MEASURES = {
  loss: { title: "Loss (cost a row)", of: ({ loss }) => loss, better: -1, ...AMOUNT },
  error: { title: "Errors", of: ({ feed }) => feed.error, better: -1, ...SHARE },
  reject: { title: "Rejects", of: ({ feed }) => feed.reject, better: -1, ...SHARE },
  tvf: { title: "TVF a row", of: ({ feed }) => feed.mean_tvf, better: -1, ...AMOUNT },
  purity: { title: "Purity", of: quality("purity"), better: 1, ...SHARE },
  yield: { title: "Yield", of: quality("yield"), better: 1, ...SHARE },
};

export const MAIN_MEASURES = [MEASURES.loss, MEASURES.error, MEASURES.reject, MEASURES.tvf];

/** The measure of one class or lane, if there is a `subject`. */
export const measureOf = (measure, subject) =>
  subject == null
    ? measure
    : {
        ...measure,
        title: `${measure.title} of ${subject}`,
        of: (report) => measure.of(report, subject),
      };
