// Shows the actions that wait for the gateway, and those that failed.

import { button, idOf, make, setText, show, showText } from './dom.js';
import { View } from './view.js';

/** @import { Entry } from '../logic/queue.js' */

/** @typedef {{item: HTMLElement, progress: HTMLElement}} Item */

// A live gateway answers too soon for an action to be worth a line. One that takes longer than this gets it.
const SLOW_MS = 2000;
const PROGRESS = {
  waiting: 'Waits until the gateway is back.',
  sent: 'Sent, and not answered yet.',
  failed: '',
};

export class PendingActions extends View {
  #summary = make('p', { class: 'summary', role: 'status' });
  #waiting = make('ul', '');
  #failed = make('ul', '');
  /** @type {Map<Entry, Item>} Each keeps its element, so that its button keeps the focus. */ #items = new Map();
  /** @type {HTMLElement | null} Where the focus came from. */ #cameFrom = null;

  #repaintLater = () => {};

  mount() {
    this.#repaintLater = this.delayed(SLOW_MS, this.app.repaint);
    this.tabIndex = -1;
    this.append(
      this.#summary,
      make('div', { 'role': 'alert', 'aria-atomic': 'false' }, this.#failed),
      make('div', { 'role': 'status', 'aria-atomic': 'false' }, this.#waiting));
    this.listen(this, 'focusin', ({ relatedTarget }) => {
      if (relatedTarget instanceof HTMLElement && !this.contains(relatedTarget)) this.#cameFrom = relatedTarget;
    });
  }

  paint() {
    const { actions } = this.app;
    const dialog = document.querySelector('dialog[open]');
    // An open dialog has a list of its own.
    this.hidden = dialog !== null && !dialog.contains(this);
    const shown = actions.pending.filter((entry) => this.#isWorthShowing(entry));
    if (shown.length < actions.pending.length) this.#repaintLater();
    const entries = [...shown, ...actions.failed];
    const newest = entries.filter((entry) => !this.#items.has(entry)).at(-1);
    for (const [entry, parts] of this.#items) {
      if (!entries.includes(entry)) this.#drop(entry, parts);
    }
    for (const entry of entries) {
      const { progress } = this.#items.get(entry) ?? this.#add(entry);
      setText(progress, entry.failure ?? PROGRESS[entry.state]);
    }
    // A long list scrolls, so its top says what is in it.
    const counts = [actions.failed.length > 0 && `${actions.failed.length} failed`, shown.length > 0 && `${shown.length} waiting`];
    showText(this.#summary, entries.length > 1 ? counts.filter(Boolean).join(' · ') : '');
    if (newest) this.#items.get(newest)?.item.scrollIntoView({ block: 'nearest' });
  }

  /** @param {Entry} entry */
  #isWorthShowing({ askedAt = 0 }) { return !this.app.actions.canSend || Date.now() - askedAt >= SLOW_MS; }

  /** @param {Entry} entry */
  #add(entry) {
    const failed = entry.state === 'failed';
    const verb = failed ? 'Dismiss' : 'Withdraw';
    const label = make('strong', '', entry.label);
    const progress = make('span', '');
    const item = make('li', failed ? 'failed' : '',
      make('p', '', label, ' ', progress),
      button({ 'aria-describedby': idOf(label) }, verb, () => this.#remove(entry)));
    this.#items.set(entry, { item, progress });
    (failed ? this.#failed : this.#waiting).append(item);
    return { item, progress };
  }

  /** @param {Entry} entry */
  #remove(entry) {
    // Not to the next button, where a second Enter would withdraw something else.
    this.focus();
    if (this.#items.size === 1) this.#cameFrom?.focus();
    this.app.actions.remove(entry);
  }

  /** An event never moves the focus, so an item that has it stays until it leaves. @param {Entry} entry @param {Item} parts */
  #drop(entry, { item, progress }) {
    if (item.contains(document.activeElement)) {
      show(item, false);
      setText(progress, 'No longer waiting.');
      return;
    }
    item.remove();
    this.#items.delete(entry);
  }
}

customElements.define('pending-actions', PendingActions);
