// The tuning view: the editor on the left, and on the right what it would do to the line.

import { same, useAnswer } from "../answers.js";
import { path, post, sampleFor } from "../api.js";
import { Awaited, Loading } from "../parts/states.js";
import { html, useEffect, useMemo, useState } from "../ui.js";
import { Activation } from "./activation.js";
import { Confusion } from "./confusion.js";
import { Costs } from "./costs.js";
import { TradeOff } from "./curve.js";
import { Unfinished, draftOf, requestOf } from "./draft.js";
import { Headline } from "./headline.js";
import { Lanes } from "./lanes.js";
import { Limits } from "./limits.js";
import { FeedMix } from "./mix.js";
import { Obstacle, Reminders } from "./notices.js";
import { Quality } from "./quality.js";
import { Regions, gridOver } from "./regions.js";
import { Search } from "./search.js";

const TYPING_PAUSE_MS = 200;
const PLOTTED_ROWS = 600;
const MOST_CLASSES_SIDE_BY_SIDE = 8;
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

function attempt(draft) {
  try {
    return { request: requestOf(draft) };
  } catch (error) {
    if (error instanceof Unfinished) return { request: null, unfinished: error };
    throw error;
  }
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
  const showing = { model, version, result, stale: !preview.fresh };
  const wide = version.classes.length > MOST_CLASSES_SIDE_BY_SIDE;
  const costs = html`<${Costs} ...${editing} before=${start} />`;
  const confusion = result && html`<${Confusion} ...${showing} dense=${wide} />`;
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
    <div class="tuning ${!wide && version.classes.length > MOST_CLASSES_BESIDE_REGIONS ? "even" : ""}">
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
          <div class=${plane && version.classes.length <= MOST_CLASSES_BESIDE_REGIONS ? "pair" : "stack"}>
            ${plane && html`
              <${Regions} ...${showing} plane=${plane} isStart=${preview.fresh && !edits} />`}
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
