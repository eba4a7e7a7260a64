// A table with true classes down and decisions across, for costs and for the confusion matrix.

import { sum } from "../format.js";
import { html } from "../ui.js";
import { ClassName, Name } from "./cards.js";

/** Names stand upright once a row of them has more letters than this. */
const MOST_LETTERS_ACROSS = 100;
const MOST_CLASSES_IN_HALF_A_PAGE = 8;

/** Whether a matrix needs the page's full width. */
export const isWide = (classes) => classes.length > MOST_CLASSES_IN_HALF_A_PAGE;

const crowded = (classes) =>
  classes.length > 4 &&
  classes.length * Math.max(...classes.map((name) => name.length)) > MOST_LETTERS_ACROSS;

/** Columns are equal, unless level names lack room: then a longer name gets a wider one. */
function widths(classes, rejects) {
  const names = rejects ? [...classes, ""] : classes;
  const fewest = crowded(classes) ? 10 : Math.max(5, 40 / names.length);
  const letters = names.map((name) => Math.max(Math.min(name.length, 10), fewest));
  return letters.map((each) => ({ width: `${(100 * each) / sum(letters)}%` }));
}

/** `cell(down, across)` gives a td. With `rejects`, a last column stands for rejected rows. */
export const Matrix = ({ classes, rejects, cell, ...rest }) => html`
  <div class="matrix" ...${rest}>
    <table>
      <colgroup>
        <col />
        ${widths(classes, rejects).map((style) => html`<col style=${style} />`)}
      </colgroup>
      <thead class=${crowded(classes) ? "upright" : ""}>
        <tr>
          <td class="corner">true ↓ sent to →</td>
          ${classes.map((name) => html`<th scope="col"><${Name}>${name}<//></th>`)}
          ${rejects && html`<th scope="col"><em>reject</em></th>`}
        </tr>
      </thead>
      <tbody>
        ${classes.map((name, down) => html`
          <tr>
            <th scope="row"><${ClassName} name=${name} at=${down} /></th>
            ${classes.map((_, across) => cell(down, across))}
            ${rejects && cell(down, classes.length)}
          </tr>`)}
      </tbody>
    </table>
  </div>`;
