// Whether the page can be believed: the connection, and trouble at the gateway. Shared by the dashboard and the wall.

import { Census } from './census.js';
import { plannedAt, siteMaintenanceOf } from './site-maintenance.js';
import { safeText, sentence } from './text.js';
import { exactly, MINUTE, moment } from './time.js';
import { briefly, inOneLine, isWell, rowsFor, summarize } from './trade.js';
import { headline, serverOf } from './words.js';

/** @import { Client, Status } from '../client/siterelay.d.ts' */

/** @typedef {Client & {cause?: string, missing?: boolean, notJoined?: boolean, resting?: boolean}} Source A client, or a RemoteSite, which has the rest. */

export const NO_SUCH_SITE = 'No such site, or you may not see it';

/** @type {Readonly<Record<Status, string>>} */
export const STATUS_LABELS = {
  'connecting': 'Connecting',
  'catching-up': 'Catching up',
  'live': 'Live',
  'stale': 'Not live',
  'refused': 'Signed out',
  'closed': 'Disconnected',
};

/** @param {Client} client */
export const transportOf = ({ transport }) => (transport ? { webrtc: 'WebRTC', websocket: 'WebSocket' }[transport] : '');

/** The gateway's notices as one text. @param {Client} client */
export const noticesOf = (client) => client.notices.map(({ message }) => sentence(message)).join(' ');

/** The client calls whatever it connects to a gateway. @param {string} text */
export const rewordForHub = (text) => text.replace(/\b([Tt]he) gateway\b/g, '$1 hub');

/** Why a connection is not live. @param {Client} client @param {'gateway' | 'hub'} [server] */
export function causeOf(client, server = serverOf(client)) {
  if (client.status !== 'stale') return sentence(server === 'hub' ? rewordForHub(client.problem) : client.problem);
  if (!client.transport) return `The ${server} cannot be reached.`;
  return client.notices.some(({ stale }) => stale) ? noticesOf(client) : 'The connection is too slow to keep up.';
}

/** Why the state is not current, and since when. Empty while it is, or is about to be. @param {Source} client */
export function warningOf(client) {
  const { status, currentAt, transport } = client;
  if (status === 'live' || status === 'catching-up' || (client.missing && transport)) return '';
  const cause = client.cause ?? causeOf(client);
  if (client.notJoined) return cause;
  if (status === 'connecting') return cause && `${cause} Still trying.`;
  const at = client.now() - currentAt < 60 * MINUTE ? exactly(currentAt) : moment(currentAt, client.now());
  const since = currentAt ? `The last news was at ${at}.` : 'Devices may have changed.';
  return `${cause} ${since}${status === 'stale' && !transport ? ' Reconnecting…' : ''}`;
}

/** @param {Source} client @param {Census} [census] the client's, if one is kept */
export function headlineOf(client, census = new Census(client)) {
  if (client.cursor.epoch === '') return 'Connecting…';
  if (client.missing) return NO_SUCH_SITE;
  if (client.notJoined) return 'Not joined yet';
  const { counts } = census;
  if (client.resting && counts.problems === 0) return siteMaintenanceOf(client) ? 'Switched off for maintenance' : 'Switched off after hours';
  // "Not confirmed" says by itself that nothing is current.
  const plain = client.status === 'live' || (counts.unconfirmed > 0 && counts.problems === 0);
  const atRisk = (client.trade ?? []).some((row) => !row.stale && !isWell(row));
  return (plain ? '' : 'Last known: ') + headline(counts, atRisk);
}

/** The title of the browser's tab. @param {Source} client @param {URLSearchParams} [limit] a wall's site and group @param {Census} [census] */
export function titleOf(client, limit = new URLSearchParams(), census = undefined) {
  const lead = client.status === 'live' || client.missing ? headlineOf(client, census) : STATUS_LABELS[client.status];
  const hub = client.welcome?.hub === true;
  const summary = client.status === 'live' ? summarize(rowsFor(client.trade, limit), hub, plannedAt(client)) : undefined;
  const verdict = summary && (hub ? inOneLine(summary) : briefly(summary));
  return safeText([verdict, lead, client.welcome?.site || 'siterelay'].filter(Boolean).join(' · '));
}

/** Calls `upgraded` when the gateway is no longer the build that this page first met. @param {Client} client @param {() => void} upgraded @returns {() => void} stops it */
export function onUpgrade(client, upgraded) {
  /** @type {string | undefined} */
  let build;
  return client.on('status', () => {
    build ??= client.welcome?.build;
    if (client.welcome?.build !== build) upgraded();
  });
}
