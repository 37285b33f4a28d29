// Shows the actions that wait for the gateway, and those that failed.

import { button, idOf, make } from './dom.js';
import { View } from './view.js';

/** @import { Entry } from '../logic/queue.js' */

export class PendingActions extends View {
  #waiting = make('ul', '');
  #failed = make('ul', '');
  /** @type {Map<Entry, HTMLElement>} Each keeps its element, so that its button keeps the focus. */ #items = new Map();
  /** @type {HTMLElement | null} Where the focus came from. */ #cameFrom = null;

  mount() {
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
    // While the page is live, an action is answered too soon to be worth a line.
    const entries = [...actions.canSend ? [] : actions.pending, ...actions.failed];
    for (const [entry, item] of this.#items) {
      if (!entries.includes(entry)) this.#drop(entry, item);
    }
    for (const entry of entries) {
      if (!this.#items.has(entry)) this.#add(entry);
    }
  }

  /** @param {Entry} entry */
  #add(entry) {
    const failed = entry.state === 'failed';
    const verb = failed ? 'Dismiss' : 'Withdraw';
    const label = make('strong', '', entry.label);
    const item = make('li', failed ? 'failed' : '',
      make('p', '', label, ' ', entry.failure ?? 'Waiting for the gateway. This is sent as soon as it is back.'),
      button({ 'aria-describedby': idOf(label) }, verb, () => this.app.actions.remove(entry)));
    this.#items.set(entry, item);
    (failed ? this.#failed : this.#waiting).append(item);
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
