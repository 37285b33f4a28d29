// Where the gateway is, and how to speak HTTP to it.

import { Failure, messageOf, NO_TOKEN } from './failures.js';

/** @import { Options } from './siterelay.d.ts' */

const REQUEST_TIMEOUT_MS = 15000;
// A page's function that never returns would otherwise stop every later attempt.
const CALLBACK_TIMEOUT_MS = 15000;
const TOKEN = /^[!-~]+$/;

export class Gateway {
  #options;
  #base;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    const url = String(options.url ?? new URL('..', import.meta.url));
    this.#base = url.replace(/[?#].*/s, '').replace(/\/+$/, '');
    this.connectPath = options.connectPath ?? '/v1/connect';
    // A hub's own socket would answer for the hub, not for the site that connectPath names.
    const defaultSocketPath = options.connectPath ? null : '/v1/socket';
    this.socketPath = options.socketPath === undefined ? defaultSocketPath : options.socketPath;
    this.renewsTokens = typeof options.token === 'function';
  }

  /** A token function that fails throws here, so that the gateway is not sent "undefined" and does not refuse it. */
  async token() {
    const { token } = this.#options;
    if (typeof token !== 'function') return token;
    const result = await callWithTimeout(token).catch((error) => {
      throw new Failure(`The page could not get a token: ${messageOf(error)}`, NO_TOKEN);
    });
    const text = typeof result === 'string' ? result.trim() : '';
    if (!TOKEN.test(text)) throw new Failure('The page could not get a token: its token function gave none.', NO_TOKEN);
    return text;
  }

  async iceServers() {
    const { iceServers = [] } = this.#options;
    return typeof iceServers === 'function' ? callWithTimeout(iceServers) : iceServers;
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

  /** A browser reports a refused origin as it does a dead server. The gateway has one route that any page may read. */
  async refusesOrigin() {
    const url = this.url('/v1/origin');
    if (!globalThis.location || location.origin === url.origin) return false;
    try {
      const reply = await fetch(url, { cache: 'no-store', signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
      return (await reply.json()).allowed === false;
    } catch {
      return false;
    }
  }
}

/** @template T @param {() => T | Promise<T>} callback @returns {Promise<T>} */
async function callWithTimeout(callback) {
  let timer;
  /** @type {Promise<never>} */
  const timeout = new Promise((_, reject) => {
    timer = setTimeout(reject, CALLBACK_TIMEOUT_MS, new Error('No answer came.'));
  });
  try {
    return await Promise.race([callback(), timeout]);
  } finally {
    clearTimeout(timer);
  }
}
