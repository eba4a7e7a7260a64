// The latest jobs, with their progress.

import { useAction, useAnswer } from "../answers.js";
import { get, path, post } from "../api.js";
import { moment } from "../format.js";
import { Card, Name, Table } from "../parts/cards.js";
import { Failure } from "../parts/states.js";
import { linkTo } from "../routes.js";
import { html, useEffect } from "../ui.js";

const POLL_MS = 700;
const FETCHED = 10;
const ENDED_SHOWN = 2;
const KINDS = { train: "Training", refresh: "Refresh", compare: "Cascade comparison" };
const TONES = { succeeded: "good", failed: "bad" };

const underWay = ({ state }) => state === "queued" || state === "running";

/** Calls `onSuccess` whenever the set of finished jobs changes. */
export function useJobs(onSuccess) {
  const jobs = useAnswer("jobs", () => get(`/jobs?limit=${FETCHED}`), { every: POLL_MS });
  const done = jobs.value?.filter(({ state }) => state === "succeeded").map(({ id }) => id);
  useEffect(onSuccess, [String(done)]);
  return jobs;
}

export function Jobs({ jobs, models }) {
  const cancel = useAction((id) => post(path`/jobs/${id}/cancel`).then(jobs.reload));
  const shown = jobs.value?.filter((job, at) => at < ENDED_SHOWN || underWay(job)) ?? [];
  const action = ({ id, model, result, ...job }) => {
    if (underWay(job))
      return html`<button class="small" onClick=${() => cancel.run(id)}>Cancel</button>`;
    const version = result?.version;
    const made = models.find(({ name, versions }) => name === model && versions.includes(version));
    if (!made) return null;
    // An address without a version follows the one that serves.
    const href = linkTo(model, "tune", version !== made.version && version);
    return html`<a class="button small" href=${href}>Tune version ${version}</a>`;
  };
  if (!shown.length)
    return html`<${Failure} error=${jobs.error} title="Could not load the jobs" />`;
  return html`
    <${Card} title="Latest jobs">
      <${Failure} error=${cancel.error ?? jobs.error} />
      <${Table} kind="jobs" columns=${["Model", "Job", "Queued", "Progress", ""]}>
        ${shown.map((job) => html`
          <tr key=${job.id}>
            <th scope="row"><${Name}>${job.model}<//></th>
            <td>${KINDS[job.kind]}</td>
            <td class="muted">${moment(job.created_at)}</td>
            <td>
              ${
                underWay(job)
                  ? html`
                    <div class="row"><progress aria-label="Progress"
                      value=${job.progress} />${Math.floor(100 * job.progress)}%<span
                      class="muted">${job.stage}</span></div>`
                  : html`
                    <span class="badge ${TONES[job.state] ?? ""}"
                      role="status">${job.state}</span> ${job.error?.detail}`
              }
            </td>
            <td>${action(job)}</td>
          </tr>`)}
      <//>
    <//>`;
}
