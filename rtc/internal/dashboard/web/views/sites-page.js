// A hub's first page: its sites, the worst first.

import { make, setAttribute, setText, show } from '../base/dom.js';
import { link } from '../base/link.js';
import { View } from '../base/view.js';
import { hasEveryWord, ranker, searcher } from '../logic/filter.js';
import { headlineOf } from '../logic/health.js';
import { isSeller } from '../logic/roles.js';
import { SETUPS, setupFilter } from '../logic/site-setup.js';
import { siteRank, siteRow, worstOf } from '../logic/sites.js';
import { bySite } from '../logic/trade.js';
import { List } from './list.js';
import { noMatch, Search } from './search.js';
import { maySeeSettings } from './settings-page.js';
import { Trade } from './trade.js';

/** @import { Device, TradeRow } from '../client/siterelay.d.ts' */
/** @import { Part } from '../logic/census.js' */
/** @import { Content } from './row.js' */

/** @typedef {{part: Part, site: Device, verdicts: TradeRow[], hits: Device[]}} Entry What a site was placed by. `hits` are the devices that a search found it for. */

export class SitesPage extends View {
  /** @type {Map<string, Entry>} */ #entries = new Map();
  /** @type {{rows: unknown, bySite: Map<string, TradeRow[]>}} */ #verdicts = { rows: null, bySite: new Map() };
  #filters = this.#readFilters();
  #trade = new Trade(this.app, { tiles: false, open: openCause });
  #headline = make('h2', { class: 'headline', tabindex: -1 });
  #list = new List(this.app, this.#headline, {
    noun: 'site',
    content: (id) => this.#content(id),
    open: (site) => location.assign(`?${new URLSearchParams({ site })}`),
  });

  #search = new Search(this.app, () => {
    this.paint();
    this.#list.openFirst();
  });

  #chips = SETUPS.map((setup) => {
    const number = make('strong', '');
    const chip = make('button', { 'class': 'chip setup', 'data-setup': setup.name }, number, ' ', setup.label);
    chip.addEventListener('click', () => this.app.router.set({ setup: this.app.router.get('setup') === setup.name ? '' : setup.name }));
    return { setup, chip, number };
  });

  #controls = make('div', 'controls', make('div', { class: 'filters', role: 'search' }, this.#search, ...this.#chips.map(({ chip }) => chip)));
  #noMatch = noMatch(this.#search);
  #advice = make('p', '');
  #addSites = link(this.app.router, { page: 'settings', section: 'shops' }, 'button primary add-sites', 'Add shops');
  #noSites = make('div', 'no-sites blank', this.#advice, this.#addSites);

  mount() {
    this.className = 'narrow';
    this.append(this.#trade, this.#headline, this.#controls, this.#list, this.#noMatch, this.#noSites);
    // The list is mounted before this page's first paint has given it any rows.
    this.app.repaint();
  }

  paint() {
    const { client, census } = this.app;
    this.#placeChanged();
    const hasSites = this.#entries.size > 0;
    const none = client.status === 'live' && !hasSites;
    const mayAdd = maySeeSettings(this.app);
    setText(this.#headline, none ? 'No sites yet' : headlineOf(client, census));
    setText(this.#advice, mayAdd
      ? 'Add your shops here. Each gets a code, and joins when someone enters that code at its gateway.'
      : 'Shops appear here as soon as an admin adds them.');
    show(this.#addSites, mayAdd);
    show(this.#noSites, none);
    show(this.#controls, hasSites);
    show(this.#noMatch, hasSites && this.#list.matchesNothing);
    this.#paintChips();
  }

  #paintChips() {
    const sites = [...this.#entries.values()].map(({ site }) => site);
    for (const { setup, chip, number } of this.#chips) {
      const pressed = this.app.router.get('setup') === setup.name;
      const { length } = sites.filter(setup.has);
      setText(number, length.toLocaleString('en'));
      setAttribute(chip, 'aria-pressed', pressed);
      show(chip, length > 0 || pressed);
    }
  }

  #readFilters() {
    const { client, census, router } = this.app;
    const search = router.get('q');
    const setup = router.get('setup');
    // A seller's list leaves out the sites that are known to have nothing of theirs, unless that is all of them.
    const skipsEmpty = isSeller(client) && census.deviceCount > 0;
    return { search, setup, skipsEmpty, hasSetup: setupFilter(setup), finds: searcher(search, client), relevanceOf: ranker(search) };
  }

  /** Places the sites whose state or verdicts have changed, or all if the filters have. */
  #placeChanged() {
    const { client, census } = this.app;
    const applied = this.#filters;
    this.#filters = this.#readFilters();
    const asked = applied.search !== this.#filters.search || applied.setup !== this.#filters.setup;
    const all = asked || applied.skipsEmpty !== this.#filters.skipsEmpty;
    if (asked) this.#list.sortSoon();
    if (client.trade !== this.#verdicts.rows) this.#verdicts = { rows: client.trade, bySite: bySite(client.trade ?? []) };
    this.classList.toggle('with-trade', this.#verdicts.bySite.size > 0);

    const before = this.#entries;
    this.#entries = new Map();
    for (const part of census.parts) {
      const { site } = part;
      if (!site) continue;
      const verdicts = this.#verdicts.bySite.get(site.id) ?? [];
      const held = before.get(site.id);
      const same = !all && held?.part === part && sameRows(held.verdicts, verdicts);
      this.#entries.set(site.id, same ? held : this.#place(part, site, verdicts));
    }
    for (const id of before.keys()) {
      if (!this.#entries.has(id)) this.#list.place(id, undefined);
    }
  }

  /** @param {Part} part @param {Device} site @param {TradeRow[]} verdicts @returns {Entry} */
  #place(part, site, verdicts) {
    const { skipsEmpty, hasSetup, relevanceOf } = this.#filters;
    const { devices } = part;
    const { id } = site;
    const skipped = skipsEmpty && site.state === 'online' && devices.length + verdicts.length === 0;
    const hits = skipped || !hasSetup(site) ? undefined : this.#find(site, devices, verdicts);
    const relevance = hits?.reduce((most, device) => Math.max(most, relevanceOf(device)), relevanceOf({ id }));
    this.#list.place(id, hits && { id, name: id, rank: siteRank(site, devices, verdicts), relevance });
    return { part, site, verdicts, hits: hits ?? [] };
  }

  /**
   * A search finds a site by the words of its row, or by its devices.
   * @param {Device} site @param {Device[]} devices @param {TradeRow[]} verdicts
   * @returns {Device[] | undefined} the devices that it is found for, or nothing if it is not found
   */
  #find(site, devices, verdicts) {
    const { search, finds } = this.#filters;
    if (!search.trim()) return [];
    const { trade, what, advice, state, notice, setup } = siteRow(site, devices, this.app.client, verdicts);
    if (hasEveryWord(search, [site.id, site.version, trade?.what, what, state, notice, setup].join(' '))) return [];
    const hits = devices.filter(finds);
    return hits.length > 0 || hasEveryWord(search, [site.id, what, advice].join(' ')) ? hits : undefined;
  }

  /** A site that is listed for some of its devices names one of those. @param {string} id @returns {Content | undefined} */
  #content(id) {
    const entry = this.#entries.get(id);
    if (!entry) return undefined;
    const content = siteRow(entry.site, entry.part.devices, this.app.client, entry.verdicts);
    return entry.hits.length > 0 ? { ...content, advice: worstOf(entry.hits) } : content;
  }
}

customElements.define('sites-page', SitesPage);

/** @param {TradeRow[]} a @param {TradeRow[]} b */
const sameRows = (a, b) => a.length === b.length && a.every((row, i) => row === b[i]);

/** Opens a verdict's site at the device that causes it. A hub's ids start with the site. @param {TradeRow} row */
function openCause({ site, because: [id] }) {
  location.assign(`?${new URLSearchParams({ site, device: id.slice(`${site}:`.length) })}`);
}
