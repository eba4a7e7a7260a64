// The feed's mix of classes: the priors.

import { useAction } from "../answers.js";
import { path, post, totalUsage } from "../api.js";
import { classColour } from "../colours.js";
import { counted, parse, percent, sum, typed } from "../format.js";
import { own } from "../json.js";
import { Card, ClassName, Meter } from "../parts/cards.js";
import { NumberInput } from "../parts/fields.js";
import { Failure, Notice } from "../parts/states.js";
import { html } from "../ui.js";

const asPercentages = (amounts) => amounts.map((each) => typed((100 * each) / sum(amounts), 3));

export function FeedMix({ model, version, active, draft, edit, result }) {
  const { classes } = draft;
  // A preview's own mix counts mass where the rows have it, which the row counts do not.
  const usual =
    result && !result.request.priors
      ? result.prices.priors
      : classes.map((name) => own(version.tuning_rows, name) ?? 0);
  const texts = draft.priors ?? asPercentages(usual);
  const amounts = texts.map((text) => Math.max(parse(text) || 0, 0));

  const estimate = useAction(async () => {
    const total = await totalUsage(model.name, { point: active.id, lastDay: true });
    if (!total.rows) throw new Error("The active point has served no rows in the last 24 hours.");
    const counts = {
      decisions: total.decisions,
      unsure: total.rejects.unsure ?? 0,
      operating_point: active.id,
    };
    const mix = await post(path`/models/${model.name}/feed-mix`, counts);
    const priors = asPercentages(classes.map((name) => own(mix.priors, name) ?? 0));
    edit({ priors });
    return { ...mix, priors };
  });
  const estimated = estimate.value?.priors === draft.priors && estimate.value;
  const hint = draft.priors
    ? "In any unit; only the proportions count."
    : "As in the tuning rows. Type over it to change it.";

  return html`
    <${Card} title="Feed mix" hint=${hint}
      tools=${html`
        ${draft.priors && html`
          <button class="quiet" onClick=${() => edit({ priors: null })}>Use tuning rows</button>`}
        <button class="quiet" aria-busy=${estimate.busy}
          onClick=${estimate.run}>Estimate from the line</button>`}>
      <${Failure} error=${estimate.error} />
      ${estimated && html`
        <${Notice} tone=${estimated.notes.length ? "warn" : "plain"}>
          From ${counted(estimated.decisions, "decision")} of the last 24 hours. ${estimated.notes.join(" ")}
        <//>`}
      <div class="mix">
        ${classes.map((name, at) => html`
          <${ClassName} name=${name} at=${at} />
          <${NumberInput} label="Share of ${name}" value=${texts[at]}
            onChange=${(text) => edit({ priors: texts.with(at, text) })} />
          <${Meter} share=${amounts[at] / sum(amounts)} colour=${classColour(at)} />
          <span class="muted">${percent(amounts[at] / sum(amounts) || 0)}</span>`)}
      </div>
    <//>`;
}
