// The strip that stays in view: the preview's main figures beside the active point's.

import { amount, roughly } from "../format.js";
import { Select } from "../parts/fields.js";
import { Figure, MainFigures } from "../parts/figures.js";
import { linkTo } from "../routes.js";
import { html } from "../ui.js";

export function Headline({
  model,
  active,
  version,
  versions,
  preview,
  edited,
  activated,
  blocked,
  onReset,
  onActivate,
}) {
  const { tuning, active: against, estimate } = preview.value ?? {};
  const status = () => {
    if (blocked) return ["bad", "No preview"];
    if (activated) return ["good", "Activated, and serving now"];
    if (preview.pending) return ["busy", "Updating the preview…"];
    return edited
      ? ["warn", "Preview of your edits, not active"]
      : ["", "Preview from the active settings"];
  };
  const [tone, text] = status();
  const caption = ({ version: each }) => [
    each,
    `Version ${each}${each === active.version ? " (serving)" : ""}`,
  ];
  return html`
    <section class="card headline" aria-label="Preview" aria-busy=${preview.pending}>
      <div class="figures ${preview.fresh ? "" : "stale"}">
        <${MainFigures} report=${tuning} against=${against} />
        <${Figure} title="Loss on new rows" value=${amount(estimate?.loss)}>
          ${estimate ? `likely ${roughly(estimate.low)} to ${roughly(estimate.high)}` : tuning && "no estimate"}
        <//>
      </div>
      <div class="controls">
        <p class="status ${tone}" role="status">${text}</p>
        <div class="row">
          ${versions.length > 1 && html`
            <${Select} label="Version to tune" value=${version.version}
              options=${versions.map(caption)}
              onChange=${(each) => (location.hash = linkTo(model.name, "tune", each))} />`}
          <button disabled=${!edited} onClick=${onReset}>Reset</button>
          <button class="primary" aria-disabled=${!preview.fresh}
            onClick=${() => preview.fresh && onActivate()}>Activate…</button>
        </div>
      </div>
    </section>`;
}
