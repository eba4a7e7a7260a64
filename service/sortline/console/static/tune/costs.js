// The cost matrix, the cost of a reject and the price of TVF.

import { useAction } from "../answers.js";
import { post } from "../api.js";
import { parse } from "../format.js";
import { Card, Export } from "../parts/cards.js";
import { Check, FileButton, NumberInput } from "../parts/fields.js";
import { Matrix } from "../parts/matrix.js";
import { Failure } from "../parts/states.js";
import { html, useState } from "../ui.js";
import { costTexts } from "./draft.js";
import { fromSheet } from "./sheet.js";

const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Enter: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export function Costs({ model, draft, edit, before }) {
  const { classes, mayReject, rejectCosts } = draft;
  const load = useAction(async (file) =>
    edit({ costs: fromSheet((await post("/cost-sheets", file)).costs, draft) }),
  );
  const numbers = costTexts(draft).map((row) => row.map(parse));
  const sheet = () => [
    ["true class", ...classes],
    ...classes.map((name, down) => [name, ...numbers[down]]),
  ];
  const shared = new Set(rejectCosts).size === 1;
  return html`
    <${Card} title="Costs"
      hint="What one row costs when it is sent to each class. A negative cost is a gain."
      tools=${html`
        <${FileButton} onFile=${load.run}>Import sheet<//>
        <${Export} name="${model.name}-costs" rows=${sheet}
          disabled=${numbers.flat().includes(NaN)} />`}>
      <${Failure} error=${load.error} title="Could not read the sheet" />
      <${Grid} draft=${draft} edit=${edit} before=${before}
        dearest=${Math.max(1, ...numbers.flat().filter(Number.isFinite))} />
      <div class="row prices">
        <${Check} checked=${mayReject}
          onChange=${(on) => edit({ mayReject: on })}>Reject unsure rows at<//>
        <${NumberInput} label="Cost of a reject" disabled=${!mayReject} optional=${!shared}
          placeholder="by class" value=${shared ? rejectCosts[0] : ""}
          onChange=${(text) => edit({ rejectCosts: classes.map(() => text) })} />
        <label class="row end">
          Price of TVF
          <${NumberInput} value=${draft.tvfPrice} onChange=${(tvfPrice) => edit({ tvfPrice })} />
        </label>
      </div>
    <//>`;
}

/** The whole grid is one stop for the Tab key, and the arrow keys move within it. */
function Grid({ draft, edit, before, dearest }) {
  const { classes, costs, mayReject, rejectCosts } = draft;
  const [stop, setStop] = useState([0, 1]);
  const last = classes.length - (mayReject ? 0 : 1);
  const [texts, unedited] = [draft, before].map((each) =>
    costTexts(each).map((row, down) => [...row, each.rejectCosts[down]]),
  );
  const change = (down, across, text) =>
    edit(
      across < classes.length
        ? { costs: costs.with(down, costs[down].with(across, text)) }
        : { rejectCosts: rejectCosts.with(down, text) },
    );
  const cell = (down, across) => {
    const text = texts[down][across];
    const cost = parse(text) || 0;
    const shade =
      cost < 0
        ? "rgb(0 158 115 / 0.16)"
        : `rgb(230 130 20 / ${(0.3 * Math.min(cost / Math.max(dearest, 4), 1)).toFixed(2)})`;
    const label =
      across < classes.length
        ? `Cost of ${classes[down]} sent to ${classes[across]}`
        : `Cost of rejecting ${classes[down]}`;
    return html`
      <td onFocusIn=${() => setStop([down, across])}>
        <${NumberInput} label=${label} title=${label} value=${text} style=${{ background: shade }}
          class=${text === unedited[down][across] ? "" : "edited"}
          tabindex=${down === stop[0] && across === Math.min(stop[1], last) ? 0 : -1}
          onChange=${(next) => change(down, across, next)} />
      </td>`;
  };
  return html`<${Matrix} classes=${classes} rejects=${mayReject} cell=${cell} onKeyDown=${move} />`;
}

function move(event) {
  const { key, target } = event;
  const [down, across] = MOVES[key] ?? [];
  const caretCanMove =
    across < 0
      ? target.selectionStart > 0
      : across > 0 && target.selectionEnd < target.value.length;
  if (down === undefined || caretCanMove || event.shiftKey || event.altKey) return;
  const cell = target.closest("td");
  const row = cell.closest("table").rows[cell.parentElement.rowIndex + down];
  row?.cells[cell.cellIndex + across]?.querySelector("input")?.focus();
  event.preventDefault();
}
