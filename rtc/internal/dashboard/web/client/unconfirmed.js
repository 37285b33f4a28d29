// The devices whose stored state nobody has confirmed. The gateway sends the set as numbered changes, in pages.

import { isCount, isName, listOf } from './shapes.js';

/** @import { Message } from './shapes.js' */

export class Unconfirmed {
  /** @type {Set<string>} */ ids = new Set();

  /** The seq of a whole set that came during a request. Older state may have devices that left the set unseen. */
  floor = 0;

  /** The version of the set that is held, and the highest that the connection has named. Both start at 0, the empty set. */
  #held = 0;
  #named = 0;
  /** @type {Map<string, number>} Ids that have left the gateway's set, each with the seq that must be applied first. */
  #leaving = new Map();
  /** @type {{after: number, version: number, pages: number, add: string[], remove: string[]} | null} */
  #gathered = null;
  /** @type {string[]} */ #changed = [];

  /** Whether the gateway's set may hold ids that this one lacks. */
  get behind() { return this.#named > this.#held; }

  /** Starts a new connection. The ids stay until that connection has caught up. */
  restart() {
    this.#held = 0;
    this.#named = 0;
    this.floor = 0;
    this.#gathered = null;
    for (const id of this.ids) this.#leaving.set(id, 0);
  }

  /** Whether a version that another message names has yet to arrive. @param {any} version */
  lacks(version) { return isCount(version) && version > this.#held; }

  /** Notes that the gateway has sent this version. @param {any} version */
  expect(version) {
    if (this.lacks(version)) this.#named = Math.max(this.#named, version);
  }

  /**
   * @param {Message} page
   * @param {boolean} duringRequest
   * @returns {boolean} false if it shows that a page was lost
   */
  take(page, duringRequest) {
    const { after, version, seq } = page;
    if (!isPage(page) || version <= this.#held) return true;
    const add = listOf(page.add);
    let gathered = this.#gathered;
    if (gathered?.after !== after || gathered?.version !== version) {
      gathered = after === 0 || after === this.#held ? { after, version, pages: 0, add: [], remove: [] } : null;
    }
    if (gathered && page.page < gathered.pages) return true;
    if (!gathered || page.page > gathered.pages) {
      this.#gathered = null;
      this.expect(version);
      return false;
    }
    // Additions come first, and a change with none leaves the state fit to show while its pages arrive.
    if (add.length > 0) this.expect(version);
    gathered.pages++;
    gathered.add.push(...add);
    gathered.remove.push(...listOf(page.remove));
    this.#gathered = gathered;
    if (page.done !== true) return true;

    for (const id of after === 0 ? this.ids : gathered.remove) this.#leaving.set(id, seq);
    for (const id of gathered.add) this.#add(id);
    if (after === 0 && duringRequest) this.floor = seq;
    this.#held = version;
    this.#gathered = null;
    return true;
  }

  /** Lets go of the ids whose events have been applied. @param {number} seq the cursor */
  confirmThrough(seq) {
    for (const [id, needed] of this.#leaving) {
      if (needed > seq) continue;
      this.#leaving.delete(id);
      if (this.ids.delete(id)) this.#changed.push(id);
    }
  }

  /** Gives the ids that joined or left since the last call. */
  drainChanged() { return this.#changed.splice(0); }

  /** @param {string} id */
  #add(id) {
    this.#leaving.delete(id);
    if (!this.ids.has(id)) this.#changed.push(id);
    this.ids.add(id);
  }
}

/** @param {Message} page */
function isPage({ after, version, seq, page, add, remove }) {
  const isIds = (/** @type {unknown} */ list) => list == null || (Array.isArray(list) && list.every(isName));
  return [after, version, seq, page].every(isCount) && isIds(add) && isIds(remove);
}
