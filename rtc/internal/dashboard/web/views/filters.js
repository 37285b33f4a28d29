// The counts and the filters above a site's devices. Every number is counted afresh from the state.

import { button, make, setAttribute, setText, show } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { countByStanding, devicesOf, LABELS, STANDINGS } from '../logic/devices.js';
import { describeFilters, FACETS, matcher, spelling, stateFilter } from '../logic/filter.js';
import { capital, count, safeText } from '../logic/text.js';

/** @import { App } from '../base/app.js' */
/** @import { Device } from '../client/siterelay.d.ts' */
/** @import { Search } from './search.js' */

const NAMES = new Intl.Collator(undefined, { numeric: true });
// These have a chip only while some device is so.
const OCCASIONAL = ['expected', 'unconfirmed'];

export class Filters extends View {
  #search;
  #chips = STANDINGS.map((standing) => {
    const number = make('strong', '');
    const chip = make('button', { 'class': 'chip', 'data-standing': standing }, icon(standing), number, ' ', LABELS[standing]);
    chip.addEventListener('click', () => {
      const { router } = this.app;
      router.set({ state: stateFilter(router.query) === standing ? '' : standing });
    });
    return { standing, chip, number };
  });

  #selects = FACETS.map((facet) => {
    const select = make('select', { 'name': facet, 'aria-label': capital(facet) }, make('option', { value: '' }, `All ${facet}s`));
    select.addEventListener('change', () => this.app.router.set({ [facet]: select.value }));
    return { facet, select };
  });

  #names = make('span', '');
  #inForce = make('p', 'filters-in-force quiet', this.#names, ' ', button('plain', 'Show all', () => this.#search.clearFilters()));

  /** @param {App} app @param {Search} search */
  constructor(app, search) {
    super(app);
    this.#search = search;
  }

  mount() {
    this.className = 'controls';
    this.append(
      make('div', { 'class': 'counts', 'role': 'group', 'aria-label': 'Filter by state' }, ...this.#chips.map(({ chip }) => chip)),
      make('div', { class: 'filters', role: 'search' }, this.#search, ...this.#selects.map(({ select }) => select)),
      this.#inForce);
  }

  paint() {
    const { client, router } = this.app;
    const devices = devicesOf(client);
    show(this, devices.length > 0);
    this.#paintChips(devices);
    for (const { facet, select } of this.#selects) paintFacet(select, facet, router.get(facet), devices);

    const names = describeFilters(router.query, devices);
    show(this.#inForce, names.length > 0);
    if (names.length === 0) return;
    const listed = devices.filter(matcher(router.query, client)).length;
    setText(this.#names, [`${listed.toLocaleString('en')} of ${count(devices.length, 'device')}`, ...names].join(' · '));
  }

  /** A chip's number is what pressing it would list. @param {Device[]} devices */
  #paintChips(devices) {
    const { query } = this.app.router;
    const chosen = stateFilter(query);
    query.delete('state');
    const all = countByStanding(devices);
    const counts = countByStanding(devices.filter(matcher(query, this.app.client)));
    for (const { standing, chip, number } of this.#chips) {
      const pressed = chosen === standing;
      setText(number, counts[standing].toLocaleString('en'));
      setAttribute(chip, 'aria-pressed', pressed);
      chip.classList.toggle('none', counts[standing] === 0);
      show(chip, !OCCASIONAL.includes(standing) || all[standing] > 0 || pressed);
    }
  }
}

/** @param {HTMLSelectElement} select @param {(typeof FACETS)[number]} facet @param {string} asked @param {Device[]} devices */
function paintFacet(select, facet, asked, devices) {
  const chosen = spelling(facet, asked, devices);
  const values = new Set(devices.map((device) => device[facet] ?? '')).add(chosen).add('');
  const options = [...select.options];
  const same = options.length === values.size && options.every(({ value }) => values.has(value));
  // New options would close a menu that is open.
  if (!same && document.activeElement !== select) {
    const named = [...values].filter(Boolean).sort(NAMES.compare);
    select.replaceChildren(options[0], ...named.map((value) => new Option(safeText(facet === 'kind' ? capital(value) : value), value)));
  }
  if (select.value !== chosen) select.value = chosen;
  show(select, values.size > 1);
}

customElements.define('device-filters', Filters);
