// The serving version as a tree, and each node's ROC.

import { counted, percent, sizeText, sum } from "../format.js";
import { Card } from "../parts/cards.js";
import { Check } from "../parts/fields.js";
import { Figure, TvfFigure } from "../parts/figures.js";
import { Settings } from "../parts/settings.js";
import { LoadTree } from "../parts/tree.js";
import { METHODS } from "../terms.js";
import { html, useRef, useState } from "../ui.js";
import { NodeRoc } from "./roc.js";

export function Structure({ model, active, version }) {
  const report = active.tuning;
  const [whole, setWhole] = useState(false);
  const cards = useRef();
  // ROCs are asked for one after another, so that a large tree does not fill the service's queue.
  const queue = useRef(Promise.resolve());
  const inTurn = (ask) => (queue.current = queue.current.then(ask, ask));
  const { classes, counts } = report.confusion;
  const decided = (name) => sum(counts.map((row) => row[classes.indexOf(name)]));
  const show = (node) => cards.current.children[version.nodes.indexOf(node)].focus();
  return html`
    <section class="card figures">
      <${Figure} title="Serving" value="Version ${version.version}">
        ${counted(version.nodes.length, "node")}, ${sizeText(classes, version.features)}
      <//>
      <${Figure} title="Active point" value=${METHODS[active.method]}><code>${active.id}</code><//>
      <${TvfFigure} tvf=${report.mean_tvf} baseline=${version.baseline_tvf} />
      <${Figure} title="TVF saved" value="${report.reduction_percent.toFixed(1)}%">
        on ${counted(report.rows, "tuning row")}
      <//>
      <${Figure} title="Rejects" value=${percent(report.reject, 2)}>sent to no class<//>
    </section>
    <${Card} title="Tree" tools=${html`<${Settings} point=${active} />`}
      hint="The share of the tuning rows that each node scores under the active point, and its share of the TVF. Choose a node to go to its ROC.">
      <${LoadTree} version=${version} nodes=${report.nodes} rows=${report.rows} decided=${decided}
        onPick=${show} />
    <//>
    <div class="row heading">
      <h2>Node ROCs</h2>
      <span class="end" /><${Check} checked=${whole} onChange=${setWhole}>Show the whole range<//>
    </div>
    <div class="rocs" ref=${cards}>
      ${version.nodes.map((node) => html`
        <${NodeRoc} key="${version.version} ${node.name}" model=${model} version=${version}
          node=${node} active=${active} whole=${whole} inTurn=${inTurn} />`)}
    </div>`;
}
