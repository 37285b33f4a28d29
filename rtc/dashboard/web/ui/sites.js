// A hub's first view: its sites, the worst first.

import { find, setText, show } from './dom.js';
import { parameter, plain, setParameters } from './filter.js';
import { headlineOf } from './health.js';
import { List } from './list.js';
import { byPlace, placeFor } from './order.js';
import { age } from './time.js';
import { conditionOf, count, explain, isProblem, LABELS, nameOf, sitesOf, standingOf, STANDINGS, tally } from './words.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */
/** @import { Content } from './row.js' */

export class SitesView {
  #client;
  #list;
  #search = find('#search', HTMLInputElement);
  /** @type {Map<string, Content>} */ #contents = new Map();

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#list = new List({
      noun: 'site',
      content: (id) => this.#contents.get(id),
      open: (site) => location.assign(`?${new URLSearchParams({ site })}`),
    }, repaint);
    const search = (/** @type {string} */ q) => {
      setParameters({ q });
      this.#list.startOver();
    };
    this.#search.value = parameter('q');
    this.#search.addEventListener('input', () => search(this.#search.value));
    find('#clear').addEventListener('click', () => {
      search(this.#search.value = '');
      this.#search.focus();
    });
  }

  paint() {
    const client = this.#client;
    const sites = sitesOf(client);
    const devices = new Map(sites.map(({ id }) => [id, /** @type {Device[]} */ ([])]));
    for (const device of client.devices()) devices.get(device.site ?? '')?.push(device);
    for (const id of this.#contents.keys()) {
      if (!devices.has(id)) this.#list.note(id, undefined);
    }

    const wanted = plain(parameter('q').trim());
    this.#contents = new Map();
    for (const site of sites) {
      const { id } = site;
      const content = describe(site, devices.get(id) ?? [], client);
      const rank = site.state === 'online' ? STANDINGS.indexOf(content.standing) : -1;
      this.#contents.set(id, content);
      this.#list.note(id, plain(id).includes(wanted) ? { id, name: id, rank } : undefined);
    }
    this.#list.paint('');
    const none = client.status === 'live' && sites.length === 0;
    setText(find('#headline'), none ? 'No sites yet' : headlineOf(client));
    show(find('#no-sites'), none);
    show(find('#controls'), sites.length > 0);
    show(find('#no-match'), this.#list.empty && sites.length > 0);
  }
}

/** @param {Device} site @param {Device[]} devices @param {Client} client @returns {Content} */
function describe(site, devices, client) {
  const named = { name: site.id, place: count(devices.length, 'device') };
  if (site.state !== 'online') {
    const standing = standingOf(site);
    const { what, advice } = explain(site, client);
    return { ...named, standing, what, advice: site.detail || advice, state: LABELS[standing], age: age(site.since, client.now()) };
  }
  const counts = tally(devices);
  const kinds = STANDINGS.filter((standing) => isProblem(standing) && counts[standing] > 0);
  if (kinds.length === 0) return { ...named, standing: 'online', what: 'No problems' };
  const worst = devices.reduce((a, b) => (byPlace(placeFor(a), placeFor(b)) < 0 ? a : b));
  return {
    ...named,
    standing: kinds[0],
    what: kinds.map((standing) => `${counts[standing]} ${LABELS[standing].toLowerCase()}`).join(', '),
    advice: `${nameOf(worst)}: ${conditionOf(worst)}`,
  };
}
