// The join codes that this page was given. The hub cannot show one again, so they outlast every screen, until the admin
// is done with them. They are secrets, and are kept in memory only.

import { count } from '../../logic/text.js';

/** @import { Code, Shop } from './words.js' */

/**
 * @typedef {object} Batch The codes of one reply.
 * @property {Code[]} codes
 * @property {string[]} addresses
 * @property {boolean} isSheet They are saved as a file.
 * @property {boolean} isSaved They were copied or downloaded.
 * @property {'used' | 'replaced'} [ended] What has become of a single code.
 */

export class HeldCodes {
  /** @type {Batch[]} The newest first. */ batches = [];
  #requests = 0;

  /** What leaving the page would lose, or ''. */
  get loss() {
    if (this.#requests > 0) return 'Join codes that are being made';
    const unsaved = this.batches.filter(needsSaving).flatMap(({ codes }) => codes).length;
    return unsaved > 0 ? count(unsaved, 'join code that is not copied', 'join codes that are not copied') : '';
  }

  /** @template {{codes: Code[], addresses: string[]}} Reply @param {Promise<Reply>} request @param {boolean} isSheet */
  async take(request, isSheet) {
    this.#requests++;
    const reply = await request.finally(() => this.#requests--);
    const { codes, addresses } = reply;
    this.dropSites(codes.map(({ site }) => site));
    if (codes.length > 0) this.batches.unshift({ codes, addresses, isSheet, isSaved: false });
    return reply;
  }

  /** For sites whose codes have ended. @param {string[]} names */
  dropSites(names) {
    const ended = new Set(names);
    for (const batch of this.batches) batch.codes = batch.codes.filter(({ site }) => !ended.has(site));
    this.batches = this.batches.filter(({ codes }) => codes.length > 0);
  }

  /** @param {Batch} batch */
  drop(batch) { this.batches = this.batches.filter((other) => other !== batch); }

  /**
   * Learns which codes have ended. A list says nothing of a code that was made after it was asked for.
   * @template {{sites: Shop[]}} Reply @param {() => Promise<Reply>} list
   */
  async follow(list) {
    const singles = this.batches.filter(({ isSheet }) => !isSheet);
    const reply = await list();
    for (const batch of singles) {
      const [held] = batch.codes;
      const shop = reply.sites.find(({ id }) => id === held?.site);
      if (shop && shop.code_expires !== held.expires) batch.ended = shop.code_expires === undefined ? 'used' : 'replaced';
    }
    return reply;
  }
}

/** @param {Batch} batch */
export const needsSaving = ({ isSaved, ended }) => !isSaved && !ended;
