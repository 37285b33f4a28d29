// The order of the list: problems first. A change only marks its device as out of place. Rows move in
// `settle`, which merges the marked ones back in and leaves the rest unsorted. No DOM.

import { isProblem, isSite, isUrgent, lastStandingOf, nameOf, readingOf, STANDINGS } from './devices.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** @typedef {{id: string, rank: number, name: string}} Place */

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
export const byPlace = (a, b) => a.rank - b.rank || NAMES.compare(a.name, b.name) || (a.id < b.id ? -1 : 1);

export class Order {
  /** @type {Place[]} */ places = [];
  /** @type {Map<string, Place>} */ #placed = new Map();
  /** @type {Map<string, Place | null>} Where each device that is out of place belongs; null if off the list. */
  #displaced = new Map();

  get unsettled() { return this.#displaced.size; }

  /** @param {string} id @param {Place | undefined} wanted undefined if it does not belong on the list */
  note(id, wanted) {
    const held = this.#placed.get(id);
    if (held?.rank === wanted?.rank && held?.name === wanted?.name) this.#displaced.delete(id);
    else this.#displaced.set(id, wanted ?? null);
  }

  settle() {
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
