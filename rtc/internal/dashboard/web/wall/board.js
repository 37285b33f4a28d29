// The middle of the wall: the headline, the filters that it holds for, and a card for each problem.

import { make, setAttribute, setChildren, setText, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { countByStanding, LABELS, lastKnownOf, needsAttention, readingOf, sinceOf, standIns, standingOf, STANDINGS, sumCounts } from '../logic/devices.js';
import { describeFilters, filtersOf, matcher, spelling } from '../logic/filter.js';
import { headlineOf } from '../logic/health.js';
import { distinctNamer } from '../logic/names.js';
import { byPlace, placeFor } from '../logic/order.js';
import { remembering } from '../logic/remembering.js';
import { age } from '../logic/time.js';
import { isWell, stoppersOf } from '../logic/trade.js';
import { ackedBy, conditionOf, explain, headline, onlyGroups, whereOf } from '../logic/words.js';

/** @import { App } from '../base/app.js' */
/** @import { Client, Device } from '../client/siterelay.d.ts' */
/** @import { Part } from '../logic/census.js' */
/** @import { Place } from '../logic/order.js' */
/** @import { Standing } from '../logic/devices.js' */
/** @import { Trade } from '../views/trade.js' */

/** @typedef {Place & {device: Device, label: () => string}} Entry A device that the wall may name. */

/** How many cards each layout of wall.css holds. */
const LAYOUTS = [2, 4, 6, 9, 12];
const LAYOUTS_UNDER_VERDICT = [2, 3, 4, 6, 8];
const MAX_NAMES = 3;
/** How many Latin letters fit a narrow card in large type. */
const LONG_NAME = 30;
const WIDE_LETTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

export class Board extends View {
  /** How many devices are in each state. The wall puts it in its footer. */
  counts = make('ul', 'counts');

  #trade;
  #filtered = this.#underFilters();
  #allWell = make('div', 'all-well');
  #headline = make('h1', 'headline');
  #filters = make('p', 'filter-names');
  #unconfirmed = make('p', 'unconfirmed-names');
  #cards = make('ul', 'cards');

  /** @param {App} app @param {Trade} trade the verdict above it */
  constructor(app, trade) {
    super(app);
    this.#trade = trade;
  }

  mount() {
    this.append(this.#allWell, this.#headline, this.#filters, this.#unconfirmed, this.#cards);
  }

  paint() {
    const { client, census, router: { query } } = this.app;
    if (filtersOf(query) !== this.#filtered.filters) this.#filtered = this.#underFilters();
    const sites = census.parts.map(this.#filtered.summaryOf);
    const counts = sumCounts(sites.map((site) => site.counts));
    const { worst } = this.#trade;
    const atRisk = worst !== undefined && !isWell(worst);

    const summary = counts.all === 0 && census.counts.all > 0 ? 'No device matches the filter' : headline(counts, atRisk);
    // The warning covers the headline only for the eye.
    setText(this.#headline, client.status === 'live' ? summary : headlineOf(client, census));
    query.set('group', spelling(query.get('group') ?? '', new Set(sites.map(({ group }) => group))));
    showText(this.#filters, [onlyGroups(client), filterNote(describeFilters(query))].filter(Boolean).join(' · '));
    showText(this.#unconfirmed, unconfirmedNote(sites.map(({ waiting }) => waiting)));
    this.#paintCards(sites.map(({ problems }) => problems), counts.problems);
    setChildren(this.counts, STANDINGS.filter((standing) => counts[standing] > 0).map((standing) => countItem(standing, counts[standing])));

    const calm = counts.problems === 0;
    const overall = counts.unconfirmed > 0 ? 'unconfirmed' : 'online';
    this.classList.toggle('calm', calm);
    setAttribute(this.#allWell, 'data-standing', overall);
    // Every device may be online and still be too few.
    const contradicted = overall === 'online' && atRisk;
    setChildren(this.#allWell, calm && !contradicted && counts[overall] > 0 ? [icon(overall)] : []);
  }

  /** What the wall needs of each site, under the URL's filters. */
  #underFilters() {
    const { client, router: { query } } = this.app;
    const matches = matcher(query, client);
    const summaryOf = remembering((/** @type {Part} */ part) => {
      const all = standIns(part);
      const devices = all.filter(matches);
      const nameOf = lazyNamer(all);
      const entryOf = (/** @type {Device} */ device) => ({ ...placeFor(device), device, label: () => nameOf(device) });
      return {
        counts: countByStanding(devices),
        problems: devices.filter(needsAttention).map(entryOf).sort(byPlace),
        waiting: devices.filter((device) => device.unconfirmed && !needsAttention(device)).map(entryOf),
        group: devices.find(({ group }) => group)?.group ?? '',
      };
    });
    return { filters: filtersOf(query), summaryOf };
  }

  /** What stops trade comes first. @param {Entry[][]} problems each site's, in order @param {number} total */
  #paintCards(problems, total) {
    const stoppers = stoppersOf(this.app.client.trade);
    const layouts = this.#trade.worst ? LAYOUTS_UNDER_VERDICT : LAYOUTS;
    const most = Math.max(...layouts);
    const room = total > most ? most - 1 : most;
    const first = firstOf(problems.map((own) => own.filter(({ id }) => stoppers.has(id))), room);
    const shown = [...new Set([...first, ...firstOf(problems, room)])].slice(0, room);
    const cards = shown.map(({ device, label }) => card(device, label(), this.app.client));
    if (shown.length < total) cards.push(make('li', 'card rest', `and ${(total - shown.length).toLocaleString('en')} more`));
    setChildren(this.#cards, cards);
    setAttribute(this.#cards, 'data-size', String(layouts.find((size) => cards.length <= size)));
  }
}

customElements.define('wall-board', Board);

/** The first few of many sorted lists. @param {Entry[][]} lists @param {number} wanted */
function firstOf(lists, wanted) {
  /** @type {Entry[]} */
  let first = [];
  for (const list of lists) {
    const mayEnter = list.length > 0 && (first.length < wanted || byPlace(list[0], first[wanted - 1]) < 0);
    if (mayEnter) first = [...first, ...list.slice(0, wanted)].sort(byPlace).slice(0, wanted);
  }
  return first;
}

/** Comparing every name is work that a site with no card can skip. @param {Device[]} devices @returns {(device: Device) => string} */
function lazyNamer(devices) {
  /** @type {((device: Device) => string) | undefined} */
  let nameOf;
  return (device) => {
    nameOf ??= distinctNamer(devices);
    return whereOf(device) + nameOf(device);
  };
}

/** @param {Device} device @param {string} name @param {Client} client */
function card(device, name, client) {
  const standing = standingOf(device);
  // The card's last line says that it is not confirmed, which leaves the large type for what was wrong.
  const { what, advice } = explain({ ...device, unconfirmed: false }, client);
  const lastKnown = `Last known: ${conditionOf(readingOf(lastKnownOf(device)))}`;
  return make('li', { 'class': 'card', 'data-standing': standing },
    make('p', 'when', icon(standing), make('strong', '', LABELS[standing]), age(sinceOf(device), client.now()),
      make('span', 'people', ackedBy(device) || (device.group ?? ''))),
    make('h2', isLong(name) ? 'long' : '', name),
    make('p', 'what', device.unconfirmed ? lastKnown : what),
    make('p', 'advice', advice));
}

/** @param {string} name */
const isLong = (name) => name.replace(WIDE_LETTER, 'xx').length > LONG_NAME;

/** @param {Standing} standing @param {number} count */
function countItem(standing, count) {
  return make('li', { 'data-standing': standing }, icon(standing), make('strong', '', count.toLocaleString('en')), LABELS[standing]);
}

/** Without it, a filtered wall's all-clear would read as the whole site's. @param {string[]} filters */
const filterNote = (filters) => (filters.length > 0 ? `Filtered by ${filters.join(' · ')}` : '');

/** Names the devices that are not confirmed and have no card. @param {Entry[][]} waiting each site's */
function unconfirmedNote(waiting) {
  const total = waiting.reduce((sum, own) => sum + own.length, 0);
  const named = waiting.flatMap((own) => own.slice(0, MAX_NAMES)).slice(0, MAX_NAMES);
  const names = named.map(({ device, label }) => `${label()} (last known: ${conditionOf(device)})`);
  if (total > MAX_NAMES) names.push(`${(total - MAX_NAMES).toLocaleString('en')} more`);
  return names.length > 0 ? `Not confirmed: ${new Intl.ListFormat('en').format(names)}` : '';
}
