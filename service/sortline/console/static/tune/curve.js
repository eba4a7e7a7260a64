// A trade-off curve round the editor's request. Picking a point puts its request in the editor.

import { same, useAction } from "../answers.js";
import { path, post } from "../api.js";
import { amount, limitText, own, percent } from "../format.js";
import { Card } from "../parts/cards.js";
import { BLUE, INK, ORANGE, Plot, axis, line, marker, shareAxis, tooltip } from "../parts/chart.js";
import { Select } from "../parts/fields.js";
import { Failure, Loading, Notice } from "../parts/states.js";
import { isCascade } from "../parts/tree.js";
import { html, useState } from "../ui.js";
import { requestOf, termsOf } from "./draft.js";
import { subjectsOf } from "./limits.js";

const KINDS = [
  ["purity_yield", "Purity against yield"],
  ["error_reject", "Errors against rejects"],
  ["loss_tvf", "Cost against TVF"],
];

const quality = ({ feed }, of) => own(feed.lanes ?? {}, of) ?? own(feed.classes, of);
const AXES = {
  purity: { title: "Purity", isShare: true, read: (report, of) => quality(report, of)?.purity },
  yield: { title: "Yield", isShare: true, read: (report, of) => quality(report, of)?.yield },
  error: { title: "Errors", isShare: true, read: ({ feed }) => feed.error },
  reject: { title: "Rejects", isShare: true, read: ({ feed }) => feed.reject },
  tvf: { title: "TVF a row", read: ({ feed }) => feed.mean_tvf },
  loss: { title: "Cost a row", read: ({ loss }) => loss },
};

const describe = (curve) => (place) =>
  ["y", "x"]
    .map((side) => {
      const { title, isShare } = AXES[curve[side]];
      return `${title} ${isShare ? percent(place[side], 2) : amount(place[side])}`;
    })
    .join(", ");

export function TradeOff({ model, version, draft, edit, request, result }) {
  const subjects = subjectsOf(draft);
  const [kind, setKind] = useState(isCascade(version) ? "error_reject" : "purity_yield");
  const [chosen, setChosen] = useState(null);
  const of = subjects.includes(chosen) ? chosen : subjects[0];

  const trace = useAction(async () => {
    const subject = kind === "purity_yield" ? of : null;
    // A limit on one of the two measures would pin the curve to one end.
    const aside = request.limits.filter(
      (limit) => kind.split("_").includes(limit.measure) && (limit.of ?? null) === subject,
    );
    const limits = request.limits.filter((limit) => !aside.includes(limit));
    const curve = await post(path`/models/${model.name}/curves`, {
      ...request,
      limits,
      version: version.version,
      kind,
      of: subject,
    });
    const requests = curve.points.map((point) =>
      requestOf({ ...draft, ...termsOf(point.request, draft.classes) }),
    );
    return { curve, aside, asked: request, requests };
  });
  const traced = trace.value;
  const picked = traced?.requests.findIndex((each) => same(each, request)) ?? -1;
  const current = picked >= 0 || (traced && same(traced.asked, request));
  const pick = (at) => edit(termsOf(traced.curve.points[at].request, draft.classes));

  return html`
    <${Card} title="Trade-off" kind="curve" tools=${html`
      <${Select} label="Curve" class="small" value=${kind} options=${KINDS} onChange=${setKind} />
      ${kind === "purity_yield" && html`
        <${Select} label="Curve of" class="small subject" value=${of} options=${subjects}
          onChange=${setChosen} />`}
      <button class="small" disabled=${!request} aria-busy=${trace.busy}
        onClick=${trace.run}>Trace the curve</button>`}>
      <${Failure} error=${trace.error} title="Could not trace the curve" />
      ${trace.busy && html`<${Loading}>Tuning each point of the curve…<//>`}
      ${!traced && !trace.busy && html`
        <p class="hint">See what one measure costs in another under these settings, and pick a point to preview.</p>`}
      ${traced && !current && html`
        <${Notice}>The settings have changed since this curve was traced. Trace it again to pick a point.<//>`}
      ${traced && html`
        <${Curve} curve=${traced.curve} result=${result} picked=${picked}
          onPick=${current ? pick : null} />`}
      ${traced?.curve.notes.map((note) => html`<${Notice}>${note}<//>`)}
      ${current && picked < 0 && traced.aside.length > 0 && html`
        <p class="hint">Each point has a limit of its own, in place of ${traced.aside.map(limitText).join(" and ")}.</p>`}
    <//>`;
}

function Curve({ curve, result, picked, onPick }) {
  const text = describe(curve);
  const place = (report) =>
    report && { x: AXES[curve.x].read(report, curve.of), y: AXES[curve.y].read(report, curve.of) };
  const scale = (measure) =>
    (AXES[measure].isShare ? shareAxis : axis)(
      AXES[measure].title + (curve.of ? ` of ${curve.of}` : ""),
    );
  const nearest = (event, chart) =>
    chart
      .getElementsAtEventForMode(event, "point", {}, true)
      .filter(({ datasetIndex }) => datasetIndex === 0)
      .sort((one, other) => distance(one, event) - distance(other, event))[0];
  const build = () => ({
    data: {
      datasets: [
        line(
          "Curve",
          curve.points.map(({ x, y }) => ({ x, y })),
          {
            pointRadius: 4,
            pointHoverRadius: 7,
            pointHitRadius: 12,
            pointBackgroundColor: "#fff",
            pointBorderColor: BLUE,
            clip: 10,
          },
        ),
        marker("Preview", place(result?.tuning), ORANGE),
        marker("Active", place(result?.active), INK, { pointStyle: "rectRot" }),
      ],
    },
    options: {
      scales: { x: scale(curve.x), y: scale(curve.y) },
      plugins: { tooltip: tooltip(text) },
      onHover: (event, _, chart) =>
        (chart.canvas.style.cursor = onPick && nearest(event, chart) ? "pointer" : ""),
      onClick: (event, _, chart) => nearest(event, chart) && onPick?.(nearest(event, chart).index),
    },
  });
  return html`
    <div class=${onPick ? "" : "stale"}>
      <${Plot} label="Trade-off curve. The list below has its points." build=${build}
        inputs=${[curve, result, !onPick]} />
    </div>
    <label class="row">
      Click a point, or choose it here
      <${Select} label="Point on the curve" disabled=${!onPick} value=${picked < 0 ? null : picked}
        options=${curve.points.map((point, at) => [at, text(point)])} onChange=${onPick} />
    </label>`;
}

const distance = ({ element }, event) => Math.hypot(element.x - event.x, element.y - event.y);
