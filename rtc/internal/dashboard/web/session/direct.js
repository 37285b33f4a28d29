// The peer-to-peer connection to a site of a hub, and what its failures show about the site. No DOM.

import { NO_PATH } from '../client/failures.js';

/** @import { Client } from '../client/siterelay.d.ts' */

const REOPEN_MS = 3000;
/** Covers an event's way to the hub, and the error in two clocks' readings. */
export const MARGIN_MS = 2000;
// The hub could not pass the offer to the site's gateway.
const SITE_UNREACHABLE = 'site_unreachable';

export class DirectConnection {
  /** @type {Client} Another takes its place if it is refused or closed. */ client;

  #dial;
  #hubNow;
  #handlers;
  /** By the hub's clock, when this connection last showed that the gateway may be gone; 0 once it is known to be back. */
  #lostAt = 0;
  #wasLive = false;
  #lastCode = '';
  #closed = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #reopenTimer;

  /**
   * @param {() => Client} dial
   * @param {() => number} hubNow
   * @param {{opened: (client: Client) => void, changed: () => void}} handlers
   */
  constructor(dial, hubNow, handlers) {
    this.#dial = dial;
    this.#hubNow = hubNow;
    this.#handlers = handlers;
    this.client = this.#open();
  }

  /** A hub calls a site online for `site_silence` after its last word, so it may be the last to know. */
  get siteMayBeGone() { return this.#lostAt !== 0; }

  /** Takes the hub's word that the site was in touch at a time. @param {number} at */
  noteContact(at) {
    if (at > this.#lostAt + MARGIN_MS) this.#lostAt = 0;
  }

  /**
   * A refused connection is final, but the token may be given the site again, and a forgotten site may return.
   * @param {boolean} wanted whether the hub lists the site
   */
  keepOpen(wanted) {
    const ended = this.client.status === 'refused' || this.client.status === 'closed';
    if (!wanted && !ended) this.client.close();
    if (wanted && ended && !this.#closed) this.#reopenTimer ??= setTimeout(() => this.#reopen(), REOPEN_MS);
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#reopenTimer);
    this.client.close();
  }

  #open() {
    const client = this.#dial();
    client.on('status', () => this.#statusChanged(client));
    this.#handlers.opened(client);
    return client;
  }

  #reopen() {
    this.#reopenTimer = undefined;
    this.client = this.#open();
    this.#handlers.changed();
  }

  /** @param {Client} client */
  #statusChanged(client) {
    const live = client.status === 'live';
    const newCode = client.problemCode === this.#lastCode ? '' : client.problemCode;
    if (live) this.#lostAt = 0;
    else if (this.#wasLive || newCode === SITE_UNREACHABLE) this.#lostAt = this.#hubNow();
    // The gateway answered the offer, so it is there. That was seconds ago, so the next attempt gets a moment to say otherwise.
    if (newCode === NO_PATH) setTimeout(() => this.#acceptAnswer(client), MARGIN_MS);
    this.#wasLive = live;
    this.#lastCode = client.problemCode;
    this.#handlers.changed();
  }

  /** @param {Client} client */
  #acceptAnswer(client) {
    if (client.problemCode !== NO_PATH) return;
    this.#lostAt = 0;
    this.#handlers.changed();
  }
}
