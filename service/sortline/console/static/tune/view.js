// The tuning view: the editor on the left, and on the right what it would do to the line.

import { useAnswer } from "../answers.js";
import { path, post, sampleFor } from "../api.js";
import { same } from "../json.js";
import { Confusion } from "../parts/confusion.js";
import { isWide } from "../parts/matrix.js";
import { Quality } from "../parts/quality.js";
import { Awaited, Loading } from "../parts/states.js";
import { html, useEffect, useMemo, useState } from "../ui.js";
import { Activation } from "./activation.js";
import { Costs } from "./costs.js";
import { draftOf } from "./draft.js";
import { Headline } from "./headline.js";
import { Lanes } from "./lanes.js";
import { Limits } from "./limits.js";
import { FeedMix } from "./mix.js";
import { Obstacle, Reminders } from "./notices.js";
import { Regions, gridOver } from "./regions.js";
import { attempt } from "./request.js";
import { Search } from "./search.js";
import { TradeOff } from "./tradeoff.js";

const TYPING_PAUSE_MS = 200;
const PLOTTED_ROWS = 600;
const MOST_CLASSES_BESIDE_REGIONS = 4;

export function Tune(given) {
  const { version } = given;
  const plane = useAnswer(version.version, async () => {
    const sample = version.features.length === 2 ? await sampleFor(version, PLOTTED_ROWS) : null;
    return sample && { sample, ...gridOver(sample.rows) };
  });
  return html`
    <${Awaited} answer=${plane}
      what="the model's rows">${(value) => html`<${Editor} ...${given} plane=${value} />`}<//>`;
}

function Editor({ model, active, version, versions, plane, onSwitched }) {
  const start = useMemo(() => draftOf(active, version), [active.id]);
  const [edits, setEdits] = useState(null);
  const [confirming, setConfirming] = useState(null);
  const [activated, setActivated] = useState(null);
  const draft = edits ?? start;
  const edit = (changes) => {
    setActivated(null);
    setEdits((last) => ({ ...(last ?? start), ...changes }));
  };
  useEffect(() => {
    if (activated === active.id) setEdits(null);
  }, [activated, active.id]);

  const { request, unfinished } = useMemo(() => attempt(draft), [draft]);
  const preview = useAnswer(
    request && [request, active.id],
    () =>
      post(path`/models/${model.name}/previews`, {
        ...request,
        version: version.version,
        rows: plane?.rows,
      }),
    { delay: edits ? TYPING_PAUSE_MS : 0 },
  );
  const result = preview.value;
  const current = preview.fresh ? result : null;
  const switched = (id) => {
    setConfirming(null);
    if (id === null) return;
    setActivated(id);
    onSwitched();
  };

  const editing = { model, version, draft, edit };
  const stale = !preview.fresh;
  const showing = { model, report: result?.tuning, against: result?.active, stale };
  const wide = isWide(version.classes);
  const few = version.classes.length <= MOST_CLASSES_BESIDE_REGIONS;
  const costs = html`<${Costs} ...${editing} before=${start} />`;
  const confusion =
    result &&
    html`
    <${Confusion} ...${showing} request=${result.request} noun="tuning row" />`;
  const quality = result && html`<${Quality} ...${showing} />`;
  return html`
    <div class="pinned">
      <${Headline} model=${model} active=${active} version=${version} versions=${versions}
        preview=${preview} edited=${!same(draft, start)} activated=${activated === active.id}
        blocked=${Boolean(unfinished ?? preview.error)} onReset=${() => setEdits(null)}
        onActivate=${() => setConfirming(result)} />
    </div>
    <div class="floating">
      <${Obstacle} unfinished=${unfinished} preview=${preview} ...${editing} />
    </div>
    <${Reminders} ...${editing} active=${active}
      moved=${!activated && draft.origin.id !== active.id} />
    ${wide && html`<div class="wide">${costs}</div>`}
    <div class="tuning ${wide || few ? "" : "even"}">
      <div class="stack">
        ${!wide && costs}
        <${Limits} ...${editing} guarantee=${current?.guarantee} />
        <${FeedMix} ...${editing} active=${active} result=${result} />
        <${Lanes} ...${editing} />
        <${Search} ...${editing} result=${current} />
      </div>
      <div class="stack">
        ${!result && preview.pending && html`
          <div class="card"><${Loading}>Finding the best point…<//></div>`}
        ${result && (plane || !wide) && html`
          <div class=${plane && few ? "pair" : "stack"}>
            ${plane && html`
              <${Regions} version=${version} result=${result} stale=${stale} plane=${plane}
                isStart=${preview.fresh && !edits} />`}
            ${!wide && confusion}
          </div>`}
        ${!wide && quality}
        <${TradeOff} ...${editing} request=${request} result=${current} />
        ${wide && quality}
      </div>
    </div>
    ${wide && html`<div class="wide">${confusion}</div>`}
    ${confirming && html`
      <${Activation} model=${model} active=${active} version=${version} preview=${confirming}
        onClose=${switched} />`}`;
}
