// A list that may have thousands of rows. It draws the first few, and more when asked.

import { button, make, setText } from '../base/dom.js';
import { count } from '../logic/text.js';

const FIRST_ROWS = 20;
const MORE_ROWS = 200;
const FOCUSABLE = 'a, button';

/** @template Item */
export class LongList {
  #list = make('ul', 'entries');
  #more = button('show-more', '', () => this.#showMore());
  element = make('div', 'long-list', this.#list, this.#more);
  /** @type {Item[]} */ #items = [];
  #limit = FIRST_ROWS;
  #draw;

  /** @param {(item: Item) => HTMLElement} draw gives an `li`. Its `data-key` lets the focus follow it. */
  constructor(draw) { this.#draw = draw; }

  /** A row that reads the same keeps its element, so that a press or a selection outlasts the change. @param {Item[]} items */
  set(items) {
    this.#items = items;
    const before = new Map([.../** @type {HTMLCollectionOf<HTMLElement>} */ (this.#list.children)].map((row) => [row.dataset.key, row]));
    const focused = [...before.values()].find((row) => row.contains(document.activeElement));
    const rows = items.slice(0, this.#limit).map(this.#draw).map((row) => {
      const old = row.dataset.key === undefined ? undefined : before.get(row.dataset.key);
      return old?.isEqualNode(row) ? old : row;
    });
    const kept = new Set(rows);
    for (const row of [...this.#list.children]) if (!kept.has(/** @type {HTMLElement} */ (row))) row.remove();
    rows.forEach((row, i) => this.#list.children[i] === row || this.#list.insertBefore(row, this.#list.children[i] ?? null));
    if (focused && !this.#list.contains(document.activeElement)) focusRow(rows.find((row) => row.dataset.key === focused.dataset.key) ?? rows[0], true);
    setText(this.#more, `Show more (${count(items.length - rows.length, 'row')} left)`);
    this.#more.hidden = rows.length === items.length;
    this.element.hidden = items.length === 0;
  }

  #showMore() {
    const shown = this.#list.children.length;
    this.#limit += MORE_ROWS;
    this.set(this.#items);
    focusRow(/** @type {HTMLElement} */ (this.#list.children[shown]), false);
  }
}

/** For rows that do not change. @template Item @param {Item[]} items @param {(item: Item) => HTMLElement} draw */
export function longList(items, draw) {
  const list = new LongList(draw);
  list.set(items);
  return list.element;
}

/** @param {HTMLElement | undefined} row @param {boolean} preventScroll */
function focusRow(row, preventScroll) {
  if (!row) return;
  /** @type {HTMLElement} */
  const target = row.querySelector(FOCUSABLE) ?? Object.assign(row, { tabIndex: -1 });
  target.focus({ preventScroll });
}
