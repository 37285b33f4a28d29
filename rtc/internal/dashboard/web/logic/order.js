// The order of the list: problems first. A change only marks its device as out of place. Rows move in
// `sort`, which sorts only the marked ones and merges them back in.

import { isProblem, isSite, isUrgent, lastStandingOf, nameOf, readingOf, STANDINGS, wasUrgent } from './devices.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** @typedef {{id: string, rank: number, name: string, site?: string, relevance?: number}} Place The best match of a search is first, then the lowest rank. */

const NAMES = new Intl.Collator(undefined, { numeric: true });

/** By the last known state, so that a restart of the gateway moves no row. @param {Device} device @returns {Place} */
export function placeFor(device) {
  const standing = lastStandingOf(device);
  // What is down only because its parent or its site is comes after the problems that someone can mend.
  const dependent = (device.cause || device.last_known) && isProblem(standing) && !isUrgent(readingOf(device)) && !wasUrgent(device);
  const rank = dependent ? STANDINGS.indexOf('unknown') + 0.5 : STANDINGS.indexOf(standing);
  return { id: device.id, rank: isSite(device) && isProblem(standing) ? -1 : rank, name: nameOf(device) };
}

/** @param {string} a @param {string} b */
const byName = (a, b) => (a === b ? 0 : NAMES.compare(a, b));

/** @param {Place} a @param {Place} b */
export function byPlace(a, b) {
  const byRelevance = (b.relevance ?? 0) - (a.relevance ?? 0);
  return byRelevance || a.rank - b.rank || byName(a.site ?? '', b.site ?? '') || byName(a.name, b.name) || (a.id < b.id ? -1 : 1);
}

/** Numbers some names in their order. Equal ones get one number. @param {string[]} names */
function numbered(names) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  const distinct = [...new Set(names)].sort(byName);
  let number = 0;
  for (const [i, name] of distinct.entries()) {
    if (i > 0 && byName(distinct[i - 1], name) !== 0) number++;
    numbers.set(name, number);
  }
  return numbers;
}

/** Sorts as byPlace does. Comparing names is slow and a chain repeats them, so each is compared only among the distinct ones. @param {Place[]} places */
function sorted(places) {
  const sites = numbered(places.map(({ site }) => site ?? ''));
  const names = numbered(places.map(({ name }) => name));
  const keyed = places.map((place) => ({
    place,
    relevance: place.relevance ?? 0,
    rank: place.rank,
    names: (sites.get(place.site ?? '') ?? 0) * names.size + (names.get(place.name) ?? 0),
  }));
  keyed.sort((a, b) => b.relevance - a.relevance || a.rank - b.rank || a.names - b.names || (a.place.id < b.place.id ? -1 : 1));
  return keyed.map(({ place }) => place);
}

/** How many of some sorted places come before one. @param {Place[]} places @param {Place} place @param {number} least */
function countBefore(places, place, least) {
  let low = least;
  let high = least;
  // By growing steps, since in a merge the answer is near if many move, and far if few do.
  for (let step = 1; high < places.length && byPlace(places[high], place) < 0; step *= 2) {
    low = high + 1;
    high = Math.min(places.length, high + step);
  }
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (byPlace(places[middle], place) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Order {
  /** @type {Place[]} */ places = [];
  /** @type {Map<string, Place>} */ #placed = new Map();
  /** @type {Map<string, Place | null>} Where each device that is out of place belongs; null if off the list. */
  #displaced = new Map();

  get outOfPlace() { return this.#displaced.size; }

  /** @param {string} id @param {Place | undefined} wanted undefined if it does not belong on the list */
  place(id, wanted) {
    const held = this.#placed.get(id);
    const inPlace = held?.rank === wanted?.rank && held?.name === wanted?.name && held?.relevance === wanted?.relevance;
    if (inPlace) this.#displaced.delete(id);
    else this.#displaced.set(id, wanted ?? null);
  }

  sort() {
    const staying = this.places.filter(({ id }) => !this.#displaced.has(id));
    const moving = sorted([...this.#displaced.values()].filter((place) => place !== null));
    for (const [id, place] of this.#displaced) {
      if (place) this.#placed.set(id, place);
      else this.#placed.delete(id);
    }
    this.#displaced.clear();
    this.places = [];
    const [few, many] = moving.length < staying.length ? [moving, staying] : [staying, moving];
    let next = 0;
    for (const place of few) {
      const end = countBefore(many, place, next);
      while (next < end) this.places.push(many[next++]);
      this.places.push(place);
    }
    this.places = this.places.concat(many.slice(next));
  }
}
