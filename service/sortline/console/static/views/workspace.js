// One model: its active point and versions, and the views on them.

import { useAnswer } from "../answers.js";
import { get, path } from "../api.js";
import { Awaited, Failure, Notice } from "../parts/states.js";
import { Tune } from "../tune/view.js";
import { html, useRef } from "../ui.js";
import { Evaluation } from "./evaluation.js";
import { History } from "./history.js";
import { Live } from "./live.js";
import { Structure } from "./structure.js";
import { Trial } from "./trial.js";

export const VIEWS = {
  tune: "Tune",
  tree: "Tree and ROCs",
  try: "Try a row",
  evaluate: "Evaluate",
  live: "Live",
  history: "History",
};

const OTHERS = { tree: Structure, try: Trial, evaluate: Evaluation, live: Live, history: History };

/** `wanted` is the version to tune, if the address names one. */
export function Workspace({ model, view, wanted, onSwitched }) {
  const loaded = useAnswer([model.operating_point, model.versions], async () => {
    const [active, versions] = await Promise.all([
      get(path`/models/${model.name}/operating-points/${model.operating_point}`),
      get(path`/models/${model.name}/versions`),
    ]);
    return {
      active,
      versions,
      version: versions.find(({ version }) => version === active.version),
    };
  });
  // Once opened, the tuning view is only hidden, so that edits outlast a look at another view.
  const tuned = useRef(false);
  tuned.current ||= view === "tune";

  const views = (facts) => {
    const shared = { ...facts, model, onSwitched };
    const version = facts.versions.find((each) => each.version === wanted) ?? facts.version;
    return html`
      <${Failure} error=${loaded.error} title="Could not load the active point"
        retry=${loaded.reload} />
      <div hidden=${view !== "tune"}>
        ${tuned.current && html`<${Tune} key=${version.version} ...${shared} version=${version} />`}
      </div>
      ${view !== "tune" && html`<${OTHERS[view]} ...${shared} />`}`;
  };
  return html`
    ${!model.ready && html`
      <${Notice} tone="bad" title="This model is not serving">${model.problem}<//>`}
    <${Awaited} answer=${loaded} what=${model.name} keep>${views}<//>`;
}
