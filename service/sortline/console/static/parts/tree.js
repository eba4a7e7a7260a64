// A model drawn as its tree, from the root on the left to the classes on the right.

import { amount, counted, percent, sum } from "../format.js";
import { isCascade, nodeNamed } from "../nodes.js";
import { html } from "../ui.js";
import { ClassName, Meter, Name } from "./cards.js";

/**
 * `node(view)` and `leaf(name)` give what to write in each box. `lit`, if given, has the `path`
 * of nodes and the `decision` to pick out, and `onPick` makes the nodes buttons.
 */
export function Tree({ version, node, leaf, lit, onPick }) {
  const tone = (on) => (lit ? (on ? "lit" : "unlit") : "");
  const drawLeaf = (on, content) =>
    html`<li class=${tone(on)}><div class="leaf">${content}</div></li>`;
  const endsAt = (view) => lit?.decidedBy === view.name;
  const drawClass = (name, parent) =>
    drawLeaf(
      lit?.decision === name && (parent.role !== "step" || endsAt(parent)),
      html`<${ClassName} name=${name} at=${version.classes.indexOf(name)} />${leaf?.(name)}`,
    );
  const drawWaysOut = (view) => {
    if (view.fallback != null) {
      const sure = endsAt(view) && lit.decision !== null;
      return [
        drawLeaf(
          sure,
          sure ? html`<${Name}>${lit.decision}<//>` : html`<em>any class, when sure</em>`,
        ),
        drawNode(nodeNamed(version, view.fallback), `when ${view.name} is unsure`),
      ];
    }
    return [
      ...view.branches.map(({ name, is_node }) =>
        is_node ? drawNode(nodeNamed(version, name)) : drawClass(name, view),
      ),
      view.role === "step" &&
        drawLeaf(endsAt(view) && lit.decision === null, html`<em>reject, when unsure</em>`),
    ];
  };
  const drawNode = (view, how) => html`
    <li class=${tone(lit?.path.includes(view.name))}>
      <${onPick ? "button" : "div"} class="node" onClick=${onPick && (() => onPick(view))}>
        <span class="title">
          <${Name}>${view.name}<//><small title=${view.type}>${view.type}</small>
        </span>
        ${how && html`<small>${how}</small>`}
        ${node(view)}
      <//>
      <ul>${drawWaysOut(view)}</ul>
    </li>`;
  return html`
    <div class="tree" tabindex="0" role="group"
      aria-label="Tree"><ul>${drawNode(version.nodes[0])}</ul></div>`;
}

/** The tree with each node's share of the rows and of the TVF. `nodes` is a report's or usage's. */
export function LoadTree({ version, nodes, rows, decided, onPick }) {
  const uses = new Map(Object.entries(nodes));
  const tvf = sum(Object.values(nodes).map((use) => use.tvf));
  const share = (what, part, whole) => html`
    <span class="share"><span>${what}</span><${Meter}
      share=${part / whole} /><span>${percent(part / whole || 0, 0)}</span></span>`;
  const node = ({ name, tvf: charge }) => {
    const use = uses.get(name) ?? { rows: 0, tvf: 0 };
    return html`
      <span title="${counted(use.rows, "row")} at a TVF of ${amount(charge)} each">
        ${share("rows", use.rows, rows)}${share("TVF", use.tvf, tvf)}
      </span>`;
  };
  const leaf = (name) => html`<small>${percent(decided(name) / rows)}</small>`;
  // Both steps of a cascade decide every class, so a class's share belongs to neither.
  return html`
    <${Tree} version=${version} node=${node} leaf=${isCascade(version) ? null : leaf}
      onPick=${onPick} />`;
}
