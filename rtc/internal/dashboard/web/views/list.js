// A list of devices or sites. Rows change where they stand, and move only when the operator asks or is idle.
// Of a long list, only the rows in or near view are in the page, and the one that has the focus.

import { button, idOf, make, setAttribute, setText, show } from '../base/dom.js';
import { Idle } from '../base/idle.js';
import { View } from '../base/view.js';
import { Heights } from '../logic/heights.js';
import { Order } from '../logic/order.js';
import { Row } from './row.js';

/** @import { App } from '../base/app.js' */
/** @import { Place } from '../logic/order.js' */
/** @import { Content, Subject } from './row.js' */

// A list up to this long is in the page whole, where the browser's own search finds every row.
const SHORT = 60;
// How many screens of rows stand ready above and below those in view.
const MARGIN = 0.75;
// In a long list something changes all the time, and rows that moved at every paint could not be read.
const RESORT_MS = 2000;
/** @type {Content} */
const REMOVED = { standing: 'unknown', what: 'Removed' };

export class List extends View {
  #subject;
  #order = new Order();
  #heights = new Heights();
  /** @type {Map<string, Row>} In the order of the page. */ #rows = new Map();
  #sortAsked = false;
  #sortedAt = -Infinity;
  /** Reading the layout is too slow for every paint, so rows come and go only after a scroll, a resize, a sort or a move of the focus. */
  #arrangeDue = true;
  #idle = new Idle(this);
  /** The row that was opened from here before this page was loaded. Empty once it has been returned to. */ #returnTo = '';
  #items = make('ul', 'rows');
  #sort = button('sort primary', '', () => this.sortSoon());

  /** @param {App} app @param {HTMLElement} heading @param {Subject} subject */
  constructor(app, heading, subject) {
    super(app);
    this.#subject = { ...subject, open: (/** @type {string} */ id) => this.#open(id, subject) };
    setAttribute(this.#items, 'aria-labelledby', idOf(heading));
  }

  mount() {
    const place = /** @type {{row: string} | undefined} */ (this.app.router.remembered);
    this.#returnTo = place?.row ?? '';
    this.append(this.#items, this.#sort);
    this.#idle.watch();
    this.listen(this.#items, 'keydown', (event) => this.#moveFocus(event));
    // Tab may be pressed again before the next frame, and must find the next row.
    this.listen(this.#items, 'focusin', () => this.#arrange());
    const arrangeSoon = () => {
      this.#arrangeDue = true;
      this.app.repaint();
    };
    this.listen(this.#scroller, 'scroll', arrangeSoon, { passive: true });
    this.listen(window, 'resize', arrangeSoon);
  }

  /** Whether the list is empty, or will be once this frame is painted. */
  get matchesNothing() {
    this.#sortIfDue();
    return this.#order.places.length === 0;
  }

  /** @param {string} id @param {Place | undefined} place where it belongs, if on the list at all */
  place(id, place) { this.#order.place(id, place); }

  /** For when the operator has asked, or has changed what is listed. */
  sortSoon() {
    this.#sortAsked = true;
    this.app.repaint();
  }

  /** @param {string} id */
  focusRow(id) {
    if (!this.#rows.has(id)) this.#arrange(id);
    this.#rows.get(id)?.button.focus();
    this.#arrange();
  }

  openFirst() {
    this.#sortAsked = true;
    this.paint();
    const [first] = this.#order.places;
    if (first) this.#subject.open(first.id);
  }

  paint() {
    this.#sortIfDue();
    this.#sortAsked = false;
    if (this.#arrangeDue) this.#arrange();
    for (const [id, row] of this.#rows) this.#paintRow(id, row);

    const { outOfPlace } = this.#order;
    this.#idle.repaintWhenReached(outOfPlace, this.#untilResort);
    // To someone who is idle, the button would only blink.
    const offered = outOfPlace > 0 && !this.#idle.reached;
    setText(this.#sort, outOfPlace ? `Sort again · ${outOfPlace.toLocaleString('en')} changed` : 'Sorted');
    show(this.#sort, offered);
    if (this.#returnTo && this.#rows.size > 0) this.#returnToRow();
  }

  /** The page that the list is on. */
  get #scroller() { return /** @type {HTMLElement} */ (this.parentElement); }

  /** @param {string} id @param {Row} row */
  #paintRow(id, row) { row.paint(this.#subject.content(id) ?? REMOVED, id === this.app.router.get('device')); }

  get #untilResort() { return this.#order.places.length > SHORT ? this.#sortedAt + RESORT_MS - performance.now() : 0; }

  #sortIfDue() {
    if (!this.#order.outOfPlace) return;
    // On a phone the panel hides the list, and Back must find the rows where they were.
    if (this.app.router.get('device') && getComputedStyle(this).visibility === 'hidden') this.#idle.postpone();
    const dueByItself = this.#idle.reached && this.#untilResort <= 0;
    if (!this.#sortAsked && !dueByItself && this.#rows.size > 0) return;
    this.#order.sort();
    this.#sortedAt = performance.now();
    this.#arrangeDue = true;
  }

  /** @param {string} id @param {Subject} subject */
  #open(id, subject) {
    this.app.router.remember({ row: id });
    subject.open(id);
  }

  #returnToRow() {
    const id = this.#returnTo;
    this.#returnTo = '';
    this.#arrange(id);
    const row = this.#rows.get(id);
    row?.element.scrollIntoView({ block: 'center' });
    this.#arrange(id);
    if (document.activeElement === document.body) row?.button.focus();
  }

  /** @param {string} id */
  #indexOf(id) { return id ? this.#order.places.findIndex((place) => place.id === id) : -1; }

  get #focusedId() { return [...this.#rows].find(([, { element }]) => element.contains(document.activeElement))?.[0] ?? ''; }

  /** Puts the rows that are wanted into the page. @param {string} [also] one that is wanted wherever it is */
  #arrange(also = '') {
    const { places } = this.#order;
    this.#arrangeDue = false;
    if (places.length <= SHORT) return this.#put(places.map((_, index) => index));

    const view = this.#scroller.getBoundingClientRect();
    const boxes = [...this.#rows].map(([id, { element }]) => ({ id, element, box: element.getBoundingClientRect() }));
    const sorted = !this.#heights.isFor(places);
    const anchor = sorted ? undefined : boxes.find(({ box }) => box.bottom > view.top && box.top < view.bottom);
    this.#heights.update(places, boxes.map(({ id, box }) => [id, box.height]));
    // Rows above that had only a guess for a height may have one now, so a row in view says best where the view is.
    const top = anchor
      ? this.#heights.topOf(this.#indexOf(anchor.id)) + view.top - anchor.box.top
      : view.top - this.#items.getBoundingClientRect().top;
    const wanted = new Set(this.#heights.near(top, view.height, MARGIN));
    // The focused row has its neighbours too, for Tab.
    for (const index of [this.#indexOf(this.#focusedId), this.#indexOf(also)].filter((found) => found >= 0)) {
      for (const near of [index - 1, index, index + 1]) wanted.add(near);
    }
    this.#put([...wanted].filter((index) => places[index]).sort((a, b) => a - b));

    const drift = anchor?.element.isConnected ? anchor.element.getBoundingClientRect().top - anchor.box.top : 0;
    if (Math.abs(drift) >= 1) this.#scroller.scrollTop += drift;
  }

  /** Margins stand in for the rows that are left out. @param {number[]} indexes rising */
  #put(indexes) {
    const { places } = this.#order;
    const roomFor = (/** @type {number} */ from, /** @type {number} */ to) => (
      from < to ? `${this.#heights.topOf(to) - this.#heights.topOf(from)}px` : ''
    );
    this.#keepOnly(indexes.map((index) => places[index].id));
    let next = 0;
    for (const index of indexes) {
      const { element } = /** @type {Row} */ (this.#rows.get(places[index].id));
      element.style.marginTop = roomFor(next, index);
      setAttribute(element, 'aria-posinset', String(index + 1));
      setAttribute(element, 'aria-setsize', String(places.length));
      next = index + 1;
    }
    this.#items.style.paddingBottom = roomFor(next, places.length);
  }

  /** A row that has left the list stays at the end while it has the focus. Moving it would drop the focus, so the others move round it. @param {string[]} ids */
  #keepOnly(ids) {
    const before = this.#rows;
    const focusedId = this.#focusedId;
    const focused = before.get(focusedId);
    this.#rows = new Map(ids.map((id) => [id, before.get(id) ?? new Row(this.#subject, id)]));
    if (focused && !this.#rows.has(focusedId)) {
      focused.element.style.marginTop = '';
      this.#rows.set(focusedId, focused);
    }
    for (const [id, row] of before) {
      if (!this.#rows.has(id)) row.element.remove();
    }
    let next = this.#items.firstElementChild;
    for (const [id, row] of this.#rows) {
      if (!before.has(id)) this.#paintRow(id, row);
      if (row.element === next || row === focused) next = row.element.nextElementSibling;
      else this.#items.insertBefore(row.element, next);
    }
  }

  /** @param {KeyboardEvent} event */
  #moveFocus(event) {
    const { places } = this.#order;
    const index = this.#indexOf(this.#focusedId);
    const targets = /** @type {Record<string, number | undefined>} */ ({
      ArrowDown: index + 1,
      ArrowUp: (index < 0 ? places.length : index) - 1,
      Home: 0,
      End: places.length - 1,
    });
    const target = places[targets[event.key] ?? -1];
    if (!target) return;
    event.preventDefault();
    this.focusRow(target.id);
  }
}

customElements.define('row-list', List);
