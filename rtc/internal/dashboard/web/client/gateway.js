// Where the gateway is, and how to speak HTTP to it.

/** @import { Options } from './siterelay.d.ts' */

const REQUEST_TIMEOUT_MS = 15000;

export class Gateway {
  #options;
  #base;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    this.#base = String(options.url ?? new URL('..', import.meta.url)).replace(/[?#].*/s, '').replace(/\/+$/, '');
    this.connectPath = options.connectPath ?? '/v1/connect';
    // A hub's own socket would answer for the hub, not for the site that connectPath names.
    const socketPath = options.connectPath ? null : '/v1/socket';
    this.socketPath = options.socketPath === undefined ? socketPath : options.socketPath;
    this.renewsTokens = typeof options.token === 'function';
  }

  async token() {
    const { token } = this.#options;
    return typeof token === 'function' ? token() : token;
  }

  async iceServers() {
    const { iceServers = [] } = this.#options;
    return typeof iceServers === 'function' ? iceServers() : iceServers;
  }

  /** A route lies under the gateway's own path, whether or not it is written with a first slash. @param {string} path */
  url(path) { return new URL(`${this.#base}/${path.replace(/^\/+/, '')}`, globalThis.location?.href); }

  /** @param {string} path @param {string} token @param {RequestInit} [init] */
  fetch(path, token, init) {
    const headers = new Headers(init?.headers);
    headers.set('Authorization', `Bearer ${token}`);
    if (init?.body && !headers.has('Content-Type')) headers.set('Content-Type', 'application/json');
    return fetch(this.url(path), { cache: 'no-store', signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...init, headers });
  }
}
