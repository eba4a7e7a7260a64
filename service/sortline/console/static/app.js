// The console's frame: the key, the list of models, and the choice of view.

import { useAnswer } from "./answers.js";
import { forgetKey, get, hasKey } from "./api.js";
import { Select } from "./parts/fields.js";
import { Awaited, Empty, Notice } from "./parts/states.js";
import { TRAIN, linkTo, useRoute } from "./routes.js";
import { html, render, useRef } from "./ui.js";
import { KeyForm } from "./views/key.js";
import { Train } from "./views/train.js";
import { VIEWS, Workspace } from "./views/workspace.js";

const POLL_MS = 2000;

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
  last.current = route.model || last.current || models.value?.[0]?.name;
  const model = models.value?.find(({ name }) => name === last.current);
  const view = Object.hasOwn(VIEWS, route.view) ? route.view : "tune";
  document.title = `${route.train ? "Train" : (model?.name ?? "Console")} · sortline`;
  const page = (all) => {
    if (route.train) return html`<${Train} models=${all} onTrained=${models.reload} />`;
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
        ${
          model &&
          Object.entries(VIEWS).map(
            ([each, title]) => html`
          <a href=${linkTo(model.name, each, route.version)}
            aria-current=${!route.train && each === view ? "page" : null}>${title}</a>`,
          )
        }
      </nav>
      <nav aria-label="Service" class="end">
        <a href=${TRAIN} aria-current=${route.train ? "page" : null}>Upload and train</a>
        <a href="/docs" target="_blank">API reference</a>
        ${hasKey() && html`<button onClick=${lock}>Lock</button>`}
      </nav>
    <//>
    ${models.error && models.value && html`
      <div class="outage"><${Notice} tone="bad"
        title="The figures on this page may be out of date">${models.error.message}<//></div>`}
    <main><${Awaited} answer=${models} what="the models" keep>${page}<//></main>`;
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

const NoModel = ({ name }) => html`
  <${Empty} title=${name ? `There is no model named ${name}` : "No models yet"}>
    <p>
      A model is trained from a file of labelled rows: one column a feature, and one for the class.
    </p>
    <a class="button primary" href=${TRAIN}>Upload a file and train</a>
  <//>`;

// A chart measures its labels once, so the font must be there first.
await Promise.allSettled([document.fonts.load("12px Inter")]);
render(html`<${Console} />`, document.getElementById("console"));
