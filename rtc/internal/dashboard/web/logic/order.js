// The order of the list: problems first. A change only marks its device as out of place. Rows move in
// `sort`, which sorts only the marked ones and merges them back in.

import { isProblem, isSite, isUrgent, lastStandingOf, nameOf, readingOf, STANDINGS } from './devices.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** @typedef {{id: string, rank: number, name: string, relevance?: number}} Place The best match of a search is first, then the lowest rank. */

const NAMES = new Intl.Collator(undefined, { numeric: true });

/** By the last known state, so that a restart of the gateway moves no row. @param {Device} device @returns {Place} */
export function placeFor(device) {
  const standing = lastStandingOf(device);
  // What is down only because its parent is comes after the problems that someone can mend.
  const dependent = device.cause && isProblem(standing) && !isUrgent(readingOf(device));
  const rank = dependent ? STANDINGS.indexOf('unknown') + 0.5 : STANDINGS.indexOf(standing);
  return { id: device.id, rank: isSite(device) && isProblem(standing) ? -1 : rank, name: nameOf(device) };
}

/** @param {Place} a @param {Place} b */
export function byPlace(a, b) {
  const byRelevance = (b.relevance ?? 0) - (a.relevance ?? 0);
  return byRelevance || a.rank - b.rank || NAMES.compare(a.name, b.name) || (a.id < b.id ? -1 : 1);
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
    const moving = [...this.#displaced.values()].filter((place) => place !== null).sort(byPlace);
    for (const [id, place] of this.#displaced) {
      if (place) this.#placed.set(id, place);
      else this.#placed.delete(id);
    }
    this.#displaced.clear();
    this.places = [];
    let next = 0;
    for (const place of staying) {
      while (next < moving.length && byPlace(moving[next], place) < 0) this.places.push(moving[next++]);
      this.places.push(place);
    }
    this.places = this.places.concat(moving.slice(next));
  }
}
