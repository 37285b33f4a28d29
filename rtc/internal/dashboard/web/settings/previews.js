// Shows what a sheet would do. The server reads one sheet at a time, so previews take turns, and only the latest is shown.

import { make } from '../base/dom.js';
import { waiting } from './parts.js';

export class Previews {
  element = make('div', 'result');
  #owner;
  #shown = 0;
  #turn = Promise.resolve();

  /** @param {HTMLElement} owner Once it has left the page, no preview is the latest. */
  constructor(owner) { this.#owner = owner; }

  /** Ends when every preview that was started has. */
  get settled() { return this.#turn; }

  /** It outdates those that are on their way. @param {...(Node | string)} content */
  show(...content) {
    this.#shown++;
    this.element.replaceChildren(...content);
  }

  /** @param {(isLatest: () => boolean) => Promise<void>} read is skipped if it is outdated before its turn, and must not throw */
  start(read) {
    this.show(waiting('Reading the sheet…'));
    const number = this.#shown;
    const isLatest = () => number === this.#shown && this.#owner.isConnected;
    this.#turn = this.#turn.then(() => (isLatest() ? read(isLatest) : undefined));
    return this.#turn;
  }
}
