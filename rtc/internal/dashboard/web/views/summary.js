// The headline, the counts and the filters. Every number is counted afresh from the state.

import { find, make, setAttribute, setText, show } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { devicesOf, LABELS, STANDINGS, tally } from '../logic/devices.js';
import { FACETS, FILTERS, matcher, parameter, setParameters } from '../logic/filter.js';
import { headlineOf } from '../logic/health.js';
import { capital, safeText } from '../logic/text.js';

/** @import { Device } from '../client/siterelay.d.ts' */
/** @import { Source } from '../logic/health.js' */

const NAMES = new Intl.Collator(undefined, { numeric: true });
// These have a chip only while a device is so.
const OCCASIONAL = ['expected', 'unconfirmed'];

export class Summary {
  #client;
  #search = find('#search', HTMLInputElement);
  #chips;

  /** @param {Source} client @param {() => void} filtered called when the operator has changed a filter */
  constructor(client, filtered) {
    this.#client = client;
    const set = (/** @type {Record<string, string>} */ values) => {
      setParameters(values);
      filtered();
    };
    this.#chips = STANDINGS.map((standing) => {
      const number = make('strong', '');
      const button = make('button', 'chip', icon(standing), number, ' ', LABELS[standing]);
      button.dataset.standing = standing;
      button.addEventListener('click', () => set({ state: parameter('state') === standing ? '' : standing }));
      find('#counts').append(button);
      return { standing, button, number };
    });
    this.#search.addEventListener('input', () => set({ q: this.#search.value }));
    for (const facet of FACETS) selectOf(facet).addEventListener('change', () => set({ [facet]: selectOf(facet).value }));
    find('#clear').addEventListener('click', () => {
      set(Object.fromEntries(FILTERS.map((name) => [name, ''])));
      this.restore();
      this.#search.focus();
    });
  }

  /** Puts the URL's search into its field. */
  restore() { this.#search.value = parameter('q'); }

  paint() {
    const devices = devicesOf(this.#client);
    const known = this.#client.cursor.epoch !== '';
    const all = tally(devices);
    setText(find('#headline'), headlineOf(this.#client));
    show(find('#empty'), known && all.all === 0 && !this.#client.missing);
    show(find('#controls'), all.all > 0);

    // A chip's number is what pressing it would list.
    const query = new URLSearchParams(location.search);
    query.delete('state');
    const counts = tally(devices.filter(matcher(query)));
    for (const { standing, button, number } of this.#chips) {
      const pressed = parameter('state') === standing;
      setText(number, counts[standing].toLocaleString('en'));
      setAttribute(button, 'aria-pressed', pressed);
      button.classList.toggle('none', counts[standing] === 0);
      show(button, !OCCASIONAL.includes(standing) || all[standing] > 0 || pressed);
    }
    for (const facet of FACETS) paintFacet(facet, devices);
  }
}

/** @param {string} facet */
const selectOf = (facet) => find(`select[name=${facet}]`, HTMLSelectElement);

/** @param {(typeof FACETS)[number]} facet @param {Device[]} devices */
function paintFacet(facet, devices) {
  const select = selectOf(facet);
  const chosen = parameter(facet);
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
