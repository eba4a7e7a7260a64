// The console's frame: the key, the list of models, and the choice of view.

import { useAnswer } from "./answers.js";
import { forgetKey, get, hasKey } from "./api.js";
import { Select } from "./parts/fields.js";
import { Awaited, Empty, Notice } from "./parts/states.js";
import { linkTo, pageLink, useRoute } from "./routes.js";
import { html, render, useRef } from "./ui.js";
import { KeyForm } from "./views/key.js";
import { Manage } from "./views/manage.js";
import { Train } from "./views/train.js";
import { VIEWS, Workspace } from "./views/workspace.js";

const POLL_MS = 2000;

/** The pages that belong to no one model. */
const PAGES = [
  { name: "train", title: "Upload and train", Page: Train },
  { name: "manage", title: "Manage", Page: Manage },
];

function Console() {
  const route = useRoute();
  const models = useAnswer("models", () => get("/models"), { every: POLL_MS });
  if ([401, 403].includes(models.error?.status))
    return html`<${Bar} /><main><${KeyForm} refusal=${models.error} /></main>`;
  return html`<${Pages} route=${route} models=${models} />`;
}

function Pages({ route, models }) {
  // An address without a model stays with the one on show, even when the list grows.
  const last = useRef();
  const page = PAGES.find(({ name }) => name === route.page);
  const shown = () => models.value?.find(({ name }) => name === last.current);
  if (page && !shown()) last.current = null;
  last.current = route.model || last.current || models.value?.[0]?.name;
  const model = shown();
  const view = Object.hasOwn(VIEWS, route.view) ? route.view : "tune";
  document.title = `${page?.title ?? model?.name ?? "Console"} · sortline`;
  const content = (all) => {
    if (page) return html`<${page.Page} models=${all} onChanged=${models.reload} />`;
    if (!model) return html`<${NoModel} name=${last.current} />`;
    return html`
      <${Workspace} key=${model.name + model.created_at} model=${model} view=${view}
        wanted=${route.version} onSwitched=${models.reload} />`;
  };
  return html`
    <${Bar}>
      ${models.value?.length > 0 && html`
        <${Select} label="Model" value=${model?.name}
          options=${models.value.map(({ name }) => name)}
          onChange=${(name) => (location.hash = linkTo(name, view))} />`}
      <nav aria-label="Views">
        ${model && Object.entries(VIEWS).map(([each, title]) => html`
          <${Tab} href=${linkTo(model.name, each, route.version)}
            current=${!page && each === view}>${title}<//>`)}
      </nav>
      <nav aria-label="Service" class="end">
        ${PAGES.map((each) => html`
          <${Tab} href=${pageLink(each.name)} current=${each === page}>${each.title}<//>`)}
        <a href="/docs" target="_blank">API reference</a>
        ${hasKey() && html`<button onClick=${lock}>Lock</button>`}
      </nav>
    <//>
    ${models.error && models.value && html`
      <div class="outage"><${Notice} tone="bad"
        title="The figures on this page may be out of date">${models.error.message}<//></div>`}
    <main><${Awaited} answer=${models} what="the models" keep>${content}<//></main>`;
}

function lock() {
  forgetKey();
  location.reload();
}

const Bar = ({ children }) => html`
  <header class="bar">
    <h1><img src="/static/icon.svg" alt="" />sortline</h1>
    ${children}
  </header>`;

const Tab = ({ href, current, children }) =>
  html`<a href=${href} aria-current=${current ? "page" : null}>${children}</a>`;

const NoModel = ({ name }) => html`
  <${Empty} title=${name ? `There is no model named ${name}` : "No models yet"}>
    <p>
      A model is trained from a file of labelled rows: one column a feature, and one for the class.
    </p>
    <a class="button primary" href=${pageLink("train")}>Upload a file and train</a>
  <//>`;

// A chart measures its labels once, so the font must be there first.
await Promise.allSettled([document.fonts.load("12px Inter")]);
render(html`<${Console} />`, document.getElementById("console"));
