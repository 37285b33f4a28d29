// Where each row of a long list stands, though most are not in the page. A row has the height that it was last seen with, or a guess.

/** @import { Place } from './order.js' */

// That of a row on a wide screen, in pixels.
const GUESS = 59;

export class Heights {
  /** @type {Map<string, number>} */ #seen = new Map();
  /** @type {Place[]} */ #places = [];
  /** The top of each row, and then the end of the list. */ #tops = new Float64Array(1);

  /** @param {Place[]} places */
  isFor(places) { return places === this.#places; }

  /** @param {Place[]} places @param {[id: string, height: number][]} measured the rows that are in the page */
  update(places, measured) {
    const news = measured.filter(([id, height]) => height > 0 && Math.abs(height - (this.#seen.get(id) ?? GUESS)) > 0.1);
    if (news.length === 0 && this.isFor(places)) return;
    // Rows come and go, so heights are not kept for ever.
    if (this.#seen.size > 2 * places.length) this.#seen.clear();
    for (const [id, height] of news) this.#seen.set(id, height);
    this.#places = places;
    this.#tops = new Float64Array(places.length + 1);
    for (const [index, { id }] of places.entries()) this.#tops[index + 1] = this.#tops[index] + (this.#seen.get(id) ?? GUESS);
  }

  /** @param {number} index */
  topOf(index) { return this.#tops[Math.max(0, index)]; }

  /**
   * The rows in a view and near it. A view beyond the end, as when the list has just become shorter, has the last rows.
   * @param {number} top from the top of the list @param {number} height @param {number} margin in heights of the view
   */
  near(top, height, margin) {
    const from = Math.max(0, Math.min(top, this.topOf(this.#places.length) - height));
    const first = this.#indexAt(from - margin * height);
    const last = this.#indexAt(from + (1 + margin) * height);
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  }

  /** @param {number} y */
  #indexAt(y) {
    let low = 0;
    let high = this.#places.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#tops[middle] <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
