// A view in a modal dialog. It is open for as long as the URL names it, so Back closes it.

import { button, idOf, make, setText } from './dom.js';
import { PendingActions } from './pending.js';
import { View } from './view.js';

export class Dialog extends View {
  #heading = make('h2', '');

  /**
   * Call it from `mount`. The focus goes to the first field of a form, or else to the close button.
   * @param {{title: string, wide?: boolean}} options @param {...Node} content
   */
  showDialog({ title, wide }, ...content) {
    const opener = document.activeElement;
    const closer = button({ 'class': 'close', 'aria-label': 'Close' }, '', () => this.close());
    // A modal dialog puts the rest of the page out of reach, so it has the waiting actions too.
    const dialog = make('dialog', { 'class': wide ? 'wide' : '', 'aria-labelledby': idOf(this.#heading) },
      make('div', 'heading', this.#heading, closer), ...content, new PendingActions(this.app));
    this.setTitle(title);
    this.append(dialog);
    dialog.showModal();
    /** @type {HTMLElement | null} */ (dialog.querySelector('form :is(input, select, textarea)'))?.focus();
    // Escape closes it. `cancel` comes at once, but a browser may skip it.
    this.listen(dialog, 'cancel', () => this.close());
    this.listen(dialog, 'close', () => this.close());
    this.onRemove(() => opener instanceof HTMLElement && opener.focus());
  }

  /** `showDialog` has placed the focus. */
  takeFocus() {}

  /** @param {string} title */
  setTitle(title) { setText(this.#heading, title); }

  close() {
    if (this.isConnected) this.app.router.close('dialog');
  }
}
