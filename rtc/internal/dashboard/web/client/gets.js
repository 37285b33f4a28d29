// GET requests that travel over the status channel, for a gateway that HTTP does not reach.

import { isCount, isObject } from './shapes.js';

/** @import { Message } from './shapes.js' */

/**
 * @typedef {object} Get
 * @property {string} path
 * @property {boolean} sent
 * @property {string[]} pages
 * @property {number} length
 * @property {ResponseInit} init
 * @property {(outcome: Response | Error) => void} finish
 */

// These three are the gateway's own limits.
const MAX_IN_FLIGHT = 4;
const MAX_PATH = 2048;
const MAX_BODY = 8 << 20;
// A little longer than the gateway's, whose refusal says more.
const GIVE_UP_MS = 65000;
const MAX_WAITING = 64;

export class Gets {
  #transmit;
  #lastId = 0;
  /** @type {Map<number, Get>} Oldest first. */ #waiting = new Map();

  /** @param {(message: Message) => void} transmit */
  constructor(transmit) { this.#transmit = transmit; }

  /** @param {string} path @returns {Promise<Response>} */
  send(path) {
    return new Promise((resolve, reject) => {
      if (new Blob([path]).size > MAX_PATH) throw new RangeError('The path is over 2,048 bytes.');
      if (this.#waiting.size >= MAX_WAITING) throw new Error('Too many requests are waiting for the gateway.');
      this.#lastId++;
      const id = this.#lastId;
      const finish = (/** @type {Response | Error} */ outcome) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
        this.#sendWaiting();
      };
      const timer = setTimeout(finish, GIVE_UP_MS, new Error('The gateway did not answer.'));
      this.#waiting.set(id, { path, sent: false, pages: [], length: 0, init: {}, finish });
      this.#sendWaiting();
    });
  }

  /** @param {Message} message a get_response */
  takePage({ id, page, done, status, headers, body = '' }) {
    if (!isCount(id) || !isCount(page)) return;
    // Also for a request that was given up, so that the gateway gets to its end.
    if (done !== true) this.#transmit({ type: 'get_ack', id, page });
    const get = this.#waiting.get(id);
    if (!get) return;
    // A refusal may cut an answer short, and starts again at page 0.
    if (page === 0) {
      get.pages = [];
      get.length = 0;
      get.init = { status, headers: isObject(headers) ? headers : {} };
    }
    if (page < get.pages.length) return;
    if (page > get.pages.length || typeof body !== 'string') return get.finish(new Error('A part of the answer was lost.'));
    get.pages.push(body);
    get.length += body.length;
    if (get.length > MAX_BODY) get.finish(new RangeError('The answer is over 8 MiB.'));
    else if (done === true) get.finish(toResponse(get));
  }

  /** Asks a new connection for all that the old one left unanswered. */
  resend() {
    for (const get of this.#waiting.values()) get.sent = false;
    this.#sendWaiting();
  }

  /** @param {string} problem */
  abandon(problem) {
    const waiting = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const { finish } of waiting) finish(new Error(problem));
  }

  #sendWaiting() {
    for (const [id, get] of [...this.#waiting].slice(0, MAX_IN_FLIGHT)) {
      if (!get.sent) this.#transmit({ type: 'get', id, path: get.path });
      get.sent = true;
    }
  }
}

/** @param {Get} get */
function toResponse({ pages, init }) {
  try {
    return new Response(pages.join(''), { ...init, status: init.status ?? 0 });
  } catch {
    return new Error('The answer has no valid status or headers.');
  }
}
