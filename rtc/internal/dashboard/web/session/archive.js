// Where the past is read: history, spans and uptime. For a site opened from a hub, that is the site itself or the hub. No DOM.

import { okReply } from '../logic/replies.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/**
 * @typedef {object} Archive
 * @property {Client} client Its events continue the history that `fetch` gives.
 * @property {string} site Set where a hub answers for one of its sites.
 * @property {(path: string) => Promise<Response>} fetch
 */

/** The best archive at this moment. @param {Client & {archive?: Archive}} client @returns {Archive} */
export const archiveOf = (client) => client.archive ?? { client, site: '', fetch: (path) => client.fetch(path) };

/** A device's id, or a room, as the archive names it. @param {Archive} archive @param {string} id */
export const idIn = ({ site }, id) => (site ? `${site}:${id}` : id);

/** Gives a successful reply, or throws an error that is fit to show. @param {Archive} archive @param {string} path @param {Record<string, string | number>} [query] */
export function ask(archive, path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return okReply(archive.fetch(`${path}?${search}`), archive.client);
}
