// The search field of a list. Its text is the URL's `q`.

import { button, make } from '../base/dom.js';
import { View } from '../base/view.js';
import { FILTERS, prepareSearch } from '../logic/filter.js';

/** @import { App } from '../base/app.js' */
/** @import { Part } from '../logic/census.js' */

// How long the preparing of a search may keep the page from anything else.
const SLICE_MS = 8;

export class Search extends View {
  #openFirst;
  #field = make('input', { 'class': 'search', 'type': 'search', 'aria-label': 'Search', 'placeholder': 'Search', 'autocomplete': 'off' });

  /** @param {App} app @param {() => void} openFirst opens the best match */
  constructor(app, openFirst) {
    super(app);
    this.#openFirst = openFirst;
  }

  mount() {
    const field = this.#field;
    this.append(field);
    this.listen(field, 'focus', () => this.#prepare(this.app.census.parts));
    this.listen(field, 'input', () => this.app.router.set({ q: field.value }));
    this.listen(field, 'keydown', (event) => {
      if (event.key !== 'Enter' || event.isComposing || !field.value.trim()) return;
      event.preventDefault();
      this.#openFirst();
    });
    this.listen(window, 'keydown', (event) => {
      if (event.key !== '/' || document.querySelector('dialog[open], :is(input, textarea, select):focus')) return;
      event.preventDefault();
      field.focus();
    });
  }

  paint() {
    const search = this.app.router.get('q');
    if (this.#field.value !== search) this.#field.value = search;
  }

  /** Uses the moment before the first key, in slices. @param {Part[]} parts those that are left */
  #prepare(parts) {
    const until = performance.now() + SLICE_MS;
    while (parts.length > 0 && performance.now() < until) {
      for (const device of parts.pop()?.devices ?? []) prepareSearch(device, this.app.client);
    }
    if (parts.length > 0) setTimeout(() => this.signal.aborted || this.#prepare(parts));
  }

  /** Takes every filter out of the URL, and leaves the focus in the field. */
  clearFilters() {
    this.app.router.set(Object.fromEntries(FILTERS.map((name) => [name, ''])));
    this.paint();
    this.#field.focus();
  }
}

customElements.define('list-search', Search);

/** What stands in place of a list that the filters leave empty. @param {Search} search */
export const noMatch = (search) => make('div', 'no-match blank',
  make('p', '', 'Nothing matches.'),
  button('clear', 'Clear the filters', () => search.clearFilters()));
