// The list. Rows change where they stand, and move only when the operator asks or is idle.

import { find, setText, show } from '../base/dom.js';
import { Order } from '../logic/order.js';
import { count } from '../logic/text.js';
import { Row } from './row.js';

/** @import { Place } from '../logic/order.js' */
/** @import { Content, Subject } from './row.js' */

const IDLE_MS = 5000;
// Problems come first and the search covers every device, so more rows than this are seldom wanted.
const PAGE = 100;
/** @type {Content} */
const REMOVED = { standing: 'unknown', what: 'Removed' };

export class List {
  #subject;
  #repaint;
  #element = find('#devices');
  #more = find('#more');
  #sort = find('#sort');
  #order = new Order();
  /** @type {Map<string, Row>} */ #rows = new Map();
  #limit = PAGE;
  #asked = false;
  #activeAt = -Infinity;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #idleTimer;

  /** @param {Subject} subject @param {() => void} repaint */
  constructor(subject, repaint) {
    this.#subject = subject;
    this.#repaint = repaint;
    for (const type of ['pointermove', 'pointerdown', 'keydown', 'wheel', 'touchmove']) {
      addEventListener(type, () => { this.#activeAt = performance.now(); }, { passive: true, capture: true });
    }
    this.#sort.addEventListener('click', () => this.#ask());
    this.#more.addEventListener('click', () => {
      const first = this.#order.places[this.#limit];
      this.#limit += PAGE;
      this.#arrange();
      this.focus(first?.id);
      repaint();
    });
    this.#element.addEventListener('keydown', (event) => this.#step(event));
  }

  get empty() { return this.#order.places.length === 0; }

  /** @param {string} id @param {Place | undefined} place where it now belongs, if on the list at all */
  note(id, place) { this.#order.note(id, place); }

  /** For when the operator has changed what is listed. */
  startOver() {
    this.#limit = PAGE;
    this.#ask();
  }

  /** @param {string} id @returns {boolean} whether it has a row */
  focus(id) {
    const row = this.#rows.get(id);
    row?.button.focus();
    return Boolean(row);
  }

  /** @param {string} selected */
  paint(selected) {
    const untilIdle = this.#activeAt + IDLE_MS - performance.now();
    if (this.#order.unsettled && (this.#asked || untilIdle <= 0 || this.#rows.size === 0)) this.#order.settle();
    this.#arrange();
    this.#asked = false;
    clearTimeout(this.#idleTimer);
    if (this.#order.unsettled) this.#idleTimer = setTimeout(this.#repaint, untilIdle);
    for (const [id, row] of this.#rows) row.paint(this.#subject.content(id) ?? REMOVED, id === selected);

    const { places, unsettled } = this.#order;
    setText(this.#sort, unsettled ? `Sort again · ${unsettled.toLocaleString('en')} changed` : 'Sorted');
    show(this.#sort, unsettled);
    setText(this.#more, places.length > this.#limit ? `Show more of ${count(places.length, this.#subject.noun)}` : 'All shown');
    show(this.#more, places.length > this.#limit);
  }

  #ask() {
    this.#asked = true;
    this.#repaint();
  }

  /** Brings the rows into the order of the places. Moving an element drops its focus, so the others move round that one. */
  #arrange() {
    const wanted = new Set(this.#order.places.slice(0, this.#limit).map(({ id }) => id));
    const focused = document.activeElement?.closest('.row');
    for (const [id, row] of this.#rows) {
      if (row.element === focused) wanted.add(id);
      if (wanted.has(id)) continue;
      row.element.remove();
      this.#rows.delete(id);
    }
    let next = this.#element.firstElementChild;
    for (const id of wanted) {
      const row = this.#rows.get(id) ?? new Row(this.#subject, id);
      this.#rows.set(id, row);
      if (row.element === next || row.element === focused) next = row.element.nextElementSibling;
      else this.#element.insertBefore(row.element, next);
    }
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const row = /** @type {Element} */ (event.target).closest('.row');
    const targets = /** @type {Record<string, Element | null | undefined>} */ ({
      ArrowDown: row?.nextElementSibling,
      ArrowUp: row?.previousElementSibling,
      Home: this.#element.firstElementChild,
      End: this.#element.lastElementChild,
    });
    const button = targets[event.key]?.querySelector('button');
    if (!button) return;
    event.preventDefault();
    button.focus();
  }
}
