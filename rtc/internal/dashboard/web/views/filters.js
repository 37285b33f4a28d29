// The counts and the filters above a list of devices. Every number is counted from the state, afresh for each site that has changed.

import { button, make, setAttribute, setText, show } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { countByStanding, LABELS, STANDINGS, sumCounts } from '../logic/devices.js';
import { describeFilters, FACETS, filtersOf, matcher, spelling, stateFilter } from '../logic/filter.js';
import { remembering } from '../logic/remembering.js';
import { capital, count, safeText } from '../logic/text.js';

/** @import { App } from '../base/app.js' */
/** @import { Part } from '../logic/census.js' */
/** @import { Facet } from '../logic/filter.js' */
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

  #selects = FACETS.filter(({ onlyHub }) => !onlyHub || this.app.client.welcome?.hub).map((facet) => {
    const select = make('select', { 'name': facet.name, 'aria-label': capital(facet.noun) }, make('option', { value: '' }, `All ${facet.noun}s`));
    select.addEventListener('change', () => this.app.router.set({ [facet.name]: select.value }));
    select.addEventListener('blur', this.app.repaint);
    const valuesOf = remembering((/** @type {Part} */ { devices }) => [...new Set(devices.flatMap(facet.valuesOf))]);
    return { facet, select, valuesOf, offered: new Set() };
  });

  #countsOf = remembering((/** @type {Part} */ { devices }) => countByStanding(devices));
  #filtered = this.#countUnderFilters();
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
    const { census: { parts }, router } = this.app;
    const { query } = router;
    if (filtersOf(query) !== this.#filtered.filters) this.#filtered = this.#countUnderFilters();
    const all = sumCounts(parts.map(this.#countsOf));
    const filtered = parts.map(this.#filtered.countsOf);
    show(this, all.all > 0);
    this.#paintChips(all, sumCounts(filtered.map(({ inAnyState }) => inAnyState)));
    for (const control of this.#selects) {
      const { facet, select, valuesOf, offered } = control;
      const values = new Set(['']);
      for (const part of parts) valuesOf(part).forEach((value) => values.add(value));
      const chosen = spelling(router.get(facet.name), values);
      query.set(facet.name, chosen);
      control.offered = paintFacet(select, facet, chosen, offered, values.add(chosen));
    }

    const names = describeFilters(query);
    show(this.#inForce, names.length > 0);
    if (names.length === 0) return;
    const listed = filtered.reduce((sum, counts) => sum + counts.listed, 0);
    setText(this.#names, [`${listed.toLocaleString('en')} of ${count(all.all, 'device')}`, ...names].join(' · '));
  }

  /** A chip's number is what pressing it would list, so those are counted without the filter on state. */
  #countUnderFilters() {
    const { client, router: { query } } = this.app;
    const filters = filtersOf(query);
    const hasState = matcher(new URLSearchParams({ state: query.get('state') ?? '' }));
    query.delete('state');
    const passesOthers = matcher(query, client);
    const countsOf = remembering((/** @type {Part} */ part) => {
      const devices = part.devices.filter(passesOthers);
      const inAnyState = devices.length === part.devices.length ? this.#countsOf(part) : countByStanding(devices);
      return { inAnyState, listed: devices.filter(hasState).length };
    });
    return { filters, countsOf };
  }

  /** @param {ReturnType<typeof countByStanding>} all @param {ReturnType<typeof countByStanding>} counts */
  #paintChips(all, counts) {
    const chosen = stateFilter(this.app.router.query);
    for (const { standing, chip, number } of this.#chips) {
      const pressed = chosen === standing;
      setText(number, counts[standing].toLocaleString('en'));
      setAttribute(chip, 'aria-pressed', pressed);
      chip.classList.toggle('none', counts[standing] === 0);
      show(chip, !OCCASIONAL.includes(standing) || all[standing] > 0 || pressed);
    }
  }
}

/**
 * @param {HTMLSelectElement} select @param {Facet} facet @param {string} chosen
 * @param {Set<string>} offered its options so far @param {Set<string>} values @returns {Set<string>} its options now
 */
function paintFacet(select, facet, chosen, offered, values) {
  const same = offered.size === values.size && [...values].every((value) => offered.has(value));
  // New options would close a menu that is open.
  const renews = !same && document.activeElement !== select;
  if (renews) {
    const options = [...values].filter(Boolean).map((value) => ({ value, label: safeText(facet.labelOf(value)) }));
    options.sort((a, b) => NAMES.compare(a.label, b.label));
    select.replaceChildren(select.options[0], ...options.map(({ label, value }) => new Option(label, value)));
  }
  if (select.value !== chosen) select.value = chosen;
  show(select, values.size > 1);
  return renews ? values : offered;
}

customElements.define('device-filters', Filters);
