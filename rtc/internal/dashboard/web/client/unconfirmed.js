// The devices whose stored state nobody has confirmed. The gateway sends the set as numbered changes, in pages.

import { isCount, isName, listOf } from './shapes.js';

/** @import { Message } from './shapes.js' */

export class Unconfirmed {
  /** @type {Set<string>} */ ids = new Set();

  /** The seq of a whole set that came during a request. Older state may have devices that left the set unseen. */
  floor = 0;

  /** The version of the set that is held, and the highest that the connection has named. Both start at 0, the empty set. */
  #version = 0;
  #announcedVersion = 0;
  /** @type {Map<string, number>} Ids that have left the gateway's set, each with the seq that must be applied first. */
  #leaving = new Map();
  /** @type {{after: number, version: number, pages: number, add: string[], remove: string[]} | null} The change whose pages are arriving. */
  #partial = null;
  /** @type {string[]} */ #changed = [];

  /** Whether the gateway's set may hold ids that this one lacks. */
  get behind() { return this.#announcedVersion > this.#version; }

  /** Starts a new connection. The ids stay until that connection has caught up. */
  restart() {
    this.#version = 0;
    this.#announcedVersion = 0;
    this.floor = 0;
    this.#partial = null;
    for (const id of this.ids) this.#leaving.set(id, 0);
  }

  /** Whether a version that another message names has yet to arrive. @param {any} version */
  lacks(version) { return isCount(version) && version > this.#version; }

  /** Notes that the gateway has sent this version. @param {any} version */
  expect(version) {
    if (this.lacks(version)) this.#announcedVersion = Math.max(this.#announcedVersion, version);
  }

  /**
   * @param {Message} page
   * @param {boolean} duringRequest
   * @returns {boolean} false if it shows that a page was lost
   */
  takePage(page, duringRequest) {
    const { after, version, seq } = page;
    if (!isPage(page) || version <= this.#version) return true;
    const add = listOf(page.add);
    let partial = this.#partial;
    if (partial?.after !== after || partial?.version !== version) {
      partial = after === 0 || after === this.#version ? { after, version, pages: 0, add: [], remove: [] } : null;
    }
    if (partial && page.page < partial.pages) return true;
    if (!partial || page.page > partial.pages) {
      this.#partial = null;
      this.expect(version);
      return false;
    }
    // Additions come first, and a change with none leaves the state fit to show while its pages arrive.
    if (add.length > 0) this.expect(version);
    partial.pages++;
    partial.add.push(...add);
    partial.remove.push(...listOf(page.remove));
    this.#partial = partial;
    if (page.done !== true) return true;

    for (const id of after === 0 ? this.ids : partial.remove) this.#leaving.set(id, seq);
    for (const id of partial.add) this.#add(id);
    if (after === 0 && duringRequest) this.floor = seq;
    this.#version = version;
    this.#partial = null;
    return true;
  }

  /** Lets go of the ids whose events have been applied. @param {number} seq the cursor */
  confirmThrough(seq) {
    for (const [id, needed] of this.#leaving) {
      if (needed > seq) continue;
      this.#leaving.delete(id);
      if (this.ids.has(id)) this.#changed.push(id);
      this.ids.delete(id);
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
