// A hub's first view: its sites, the worst first.

import { find, setText, show } from '../base/dom.js';
import { devicesOf, isProblem, LABELS, nameOf, needsAttention, sitesOf, standingOf, STANDINGS, tally, wasUrgent } from '../logic/devices.js';
import { parameter, searcher, setParameters } from '../logic/filter.js';
import { headlineOf } from '../logic/health.js';
import { byPlace, placeFor } from '../logic/order.js';
import { count, sentence } from '../logic/text.js';
import { age } from '../logic/time.js';
import { describe, explain } from '../logic/words.js';
import { List } from './list.js';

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
    for (const device of devicesOf(client)) devices.get(device.site ?? '')?.push(device);
    for (const id of this.#contents.keys()) {
      if (!devices.has(id)) this.#list.note(id, undefined);
    }

    const found = searcher(parameter('q'), client);
    this.#contents = new Map();
    for (const site of sites) {
      const { id } = site;
      const own = devices.get(id) ?? [];
      // A site that is listed only for some of its devices names one of those.
      const named = found({ id, state: site.state, reasons: site.reasons });
      const hits = named ? [] : own.filter(found);
      const content = contentOf(site, own, client);
      this.#contents.set(id, hits.length > 0 ? { ...content, advice: worstOf(hits) } : content);
      this.#list.note(id, named || hits.length > 0 ? { id, name: id, rank: rankOf(site, own) } : undefined);
    }
    this.#list.paint('');
    const none = client.status === 'live' && sites.length === 0;
    setText(find('#headline'), none ? 'No sites yet' : headlineOf(client));
    show(find('#no-sites'), none);
    show(find('#controls'), sites.length > 0);
    show(find('#no-match'), this.#list.empty && sites.length > 0);
  }
}

/** By the last known states, so that a site's restart moves no row. @param {Device} site @param {Device[]} devices */
function rankOf(site, devices) {
  if (site.state !== 'online') return devices.some(wasUrgent) ? -1 : placeFor(site).rank;
  const calm = STANDINGS.indexOf(site.notices?.length ? 'unknown' : 'online');
  return devices.filter(needsAttention).reduce((rank, device) => Math.min(rank, Math.floor(placeFor(device).rank)), calm);
}

/** @param {Device[]} devices at least one */
function worstOf(devices) {
  const worst = devices.reduce((a, b) => (byPlace(placeFor(a), placeFor(b)) < 0 ? a : b));
  return `${nameOf(worst)}: ${describe(worst)}`;
}

/** @param {Device} site @param {Device[]} devices @param {Client} client @returns {Content} */
function contentOf(site, devices, client) {
  const notice = (site.notices ?? []).map(({ message }) => sentence(message)).filter((text) => text !== site.detail).join(' ');
  const named = { name: site.id, place: count(devices.length, 'device'), notice };
  if (site.state !== 'online') {
    const down = { ...named, age: age(site.since, client.now()) };
    const { what, advice } = explain(site, client);
    const standing = standingOf(site);
    const urgent = devices.filter(wasUrgent);
    if (urgent.length > 0) return { ...down, standing: 'offline', what, advice: worstOf(urgent), state: LABELS.offline };
    if (standing === 'expected') return { ...down, standing, what: 'Switched off after hours', advice, state: LABELS.expected };
    return { ...down, standing, what, advice: site.detail || advice, state: LABELS[standing] };
  }
  if (devices.length === 0) return { ...named, standing: 'unknown', what: 'No devices yet' };
  const counts = tally(devices);
  const kinds = STANDINGS.filter((standing) => (isProblem(standing) || standing === 'unconfirmed') && counts[standing] > 0);
  if (kinds.length === 0) return notice ? { ...named, standing: 'degraded', what: 'Its gateway has a notice' } : { ...named, standing: 'online', what: 'No problems' };
  return {
    ...named,
    standing: kinds[0],
    what: kinds.map((standing) => `${counts[standing]} ${LABELS[standing].toLowerCase()}`).join(', '),
    advice: worstOf(devices.filter((device) => device.unconfirmed || needsAttention(device))),
  };
}
