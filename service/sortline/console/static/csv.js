// Tables saved as CSV files.

import { parse } from "./format.js";

const FORMULA = /^([\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])/;

/** The text, behind an apostrophe if a spreadsheet would otherwise run it as a formula. */
export const spreadsheetSafe = (text) =>
  FORMULA.test(text) && Number.isNaN(parse(text)) ? `'${text}` : text;

const cell = (value) =>
  typeof value === "string" ? `"${spreadsheetSafe(value).replaceAll('"', '""')}"` : (value ?? "");

export function saveCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  // The byte-order mark tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}
