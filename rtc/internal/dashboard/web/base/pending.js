// Shows the actions that wait for the gateway, and those that failed.

import { button, idOf, make, setText } from './dom.js';
import { View } from './view.js';

/** @import { Entry } from '../logic/queue.js' */

// A live gateway answers too soon for an action to be worth a line. One that takes longer than this gets it.
const SLOW_MS = 2000;
const PROGRESS = {
  waiting: 'Waiting for the gateway. This is sent as soon as it is back.',
  sent: 'Sent. Waiting for the gateway’s answer.',
  failed: '',
};

export class PendingActions extends View {
  #waiting = make('ul', '');
  #failed = make('ul', '');
  /** @type {Map<Entry, {item: HTMLElement, progress: HTMLElement}>} Each keeps its element, so that its button keeps the focus. */ #items = new Map();
  /** @type {HTMLElement | null} Where the focus came from. */ #cameFrom = null;

  #repaintLater = () => {};

  mount() {
    this.#repaintLater = this.delayed(SLOW_MS, this.app.repaint);
    this.append(
      make('div', { 'role': 'status', 'aria-atomic': 'false' }, this.#waiting),
      make('div', { 'role': 'alert', 'aria-atomic': 'false' }, this.#failed));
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
    for (const [entry, { item }] of this.#items) {
      if (!entries.includes(entry)) this.#drop(entry, item);
    }
    for (const entry of entries) {
      const { progress } = this.#items.get(entry) ?? this.#add(entry);
      setText(progress, entry.failure ?? PROGRESS[entry.state]);
    }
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
      button({ 'aria-describedby': idOf(label) }, verb, () => this.app.actions.remove(entry)));
    this.#items.set(entry, { item, progress });
    (failed ? this.#failed : this.#waiting).append(item);
    return { item, progress };
  }

  /** @param {Entry} entry @param {HTMLElement} item */
  #drop(entry, item) {
    const hadFocus = item.contains(document.activeElement);
    item.remove();
    this.#items.delete(entry);
    // Not to the next button, where a second Enter would withdraw something else.
    if (hadFocus) this.#cameFrom?.focus();
  }
}

customElements.define('pending-actions', PendingActions);
