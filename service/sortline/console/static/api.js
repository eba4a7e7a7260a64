// Calls to the service's public API. The operator's key lives as long as the browser tab.

const KEY = "sortline-key";
const READ_TIMEOUT_MS = 60_000;
const DAY_MS = 24 * 3600 * 1000;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** A refusal, with the fields of its problem document. Status 0 stands for no answer. */
class Problem extends Error {
  constructor(fields) {
    super(fields.detail);
    Object.assign(this, fields);
  }
}

/** A template tag that keeps each name within its own segment of the URL. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

async function send(method, url, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(`/v1${url}`, {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      ...(isJson && { "Content-Type": "application/json" }),
      ...(hasKey() && { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` }),
    },
    signal: method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : null,
  }).catch(() => {
    throw new Problem({
      status: 0,
      detail: "The service does not answer. Check that it is running.",
    });
  });
  if (response.ok) return response;
  // A proxy in front of the service may answer with a page of its own.
  const fields = await response.json().catch(() => ({}));
  throw new Problem({
    detail: `The request failed with status ${response.status}.`,
    ...fields,
    status: response.status,
  });
}

export const get = async (url) => (await send("GET", url)).json();
export const getFile = async (url) => (await send("GET", url)).blob();
export const post = async (url, body) => (await send("POST", url, body)).json();
export const put = async (url, body) => (await send("PUT", url, body)).json();
export const remove = (url) => send("DELETE", url);

/** A model's usage in total: under one `point`, in the `lastDay`, both, or ever. */
export async function totalUsage(model, { point, lastDay }) {
  const query = new URLSearchParams({
    period: "month",
    ...(point && { operating_point: point }),
    ...(lastDay && { since: new Date(Date.now() - DAY_MS).toISOString() }),
  });
  return (await get(`${path`/models/${model}/usage`}?${query}`)).total;
}

/** Some rows of the data set that trained a version, in its feature order; null if that is gone. */
export async function sampleFor(version, limit) {
  const { dataset } = version.specification;
  if (!(await get("/datasets")).some(({ name }) => name === dataset)) return null;
  const { columns, rows, labels } = await get(path`/datasets/${dataset}/rows?limit=${limit}`);
  const order = version.features.map((feature) => columns.indexOf(feature));
  return order.includes(-1)
    ? null
    : { labels, rows: rows.map((row) => order.map((at) => row[at])) };
}
