// Where the past is read: history, spans and uptime. For a site opened from a hub, that is the site itself or the hub. No DOM.

import { okReply } from '../logic/replies.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/**
 * @typedef {object} Archive
 * @property {Client} client Its events continue the history that `fetch` gives.
 * @property {string} site Set where a hub answers for one of its sites.
 * @property {(path: string, signal?: AbortSignal) => Promise<Response>} fetch
 */

const TIMEOUT_MS = 15000;

/** The best archive at this moment. @param {Client & {archive?: Archive}} client @returns {Archive} */
export const archiveOf = (client) => client.archive ?? httpArchive(client, '');

/** @param {Client} client @param {string} site @returns {Archive} */
export function httpArchive(client, site) {
  return { client, site, fetch: (path, signal) => client.fetch(path, signal && { signal: withTimeout(signal) }) };
}

/** A request that is given a signal loses the client's own timeout. Safari 16 has no AbortSignal.any. @param {AbortSignal} signal */
function withTimeout(signal) {
  const either = new AbortController();
  if (signal.aborted) either.abort();
  for (const source of [signal, AbortSignal.timeout(TIMEOUT_MS)]) {
    source.addEventListener('abort', () => either.abort(), { signal: either.signal });
  }
  return either.signal;
}

/** A device's id, or a room, as the archive names it. @param {Archive} archive @param {string} id */
export const idIn = ({ site }, id) => (site ? `${site}:${id}` : id);

/**
 * Gives a successful reply, or throws an error that is fit to show.
 * @param {Archive} archive @param {string} path @param {Record<string, string | number>} [query] @param {AbortSignal} [signal]
 */
export function ask(archive, path, query = {}, signal = undefined) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return okReply(archive.fetch(`${path}?${search}`, signal), archive.client);
}
