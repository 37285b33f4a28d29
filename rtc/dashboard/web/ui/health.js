// Whether the page can be believed: the connection, and trouble at the gateway. Shared by the dashboard and the wall.

import { exactly, MINUTE, moment } from './time.js';
import { capital, headline, tally, watched } from './words.js';

/** @import { Client, Status } from '../client/siterelay.d.ts' */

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

/** @param {string} text */
export const sentence = (text) => capital(text).replace(/[^.!?…]$/, '$&.');

/** The gateway's notices as one text. @param {Client} client */
export const troubleOf = (client) => client.notices.map(({ message }) => sentence(message)).join(' ');

/** Why the state is not current, and since when. Empty while it is, or is about to be. @param {Client} client */
export function warningOf(client) {
  const { status, currentAt, transport } = client;
  if (status === 'connecting') return client.problem && `${sentence(client.problem)} Still trying.`;
  if (status === 'live' || status === 'catching-up') return '';
  const at = client.now() - currentAt < 60 * MINUTE ? exactly(currentAt) : moment(currentAt, client.now());
  const since = currentAt ? `The last news was at ${at}.` : 'Devices may have changed.';
  if (status !== 'stale') return `${sentence(client.problem)} ${since}`;
  if (!transport) return `The gateway cannot be reached. ${since} Reconnecting…`;
  return `${client.notices.some(({ stale }) => stale) ? troubleOf(client) : 'The connection is too slow to keep up.'} ${since}`;
}

/** @param {Client} client */
export function headlineOf(client) {
  if (client.cursor.epoch === '') return 'Connecting…';
  const current = client.status === 'live' || client.status === 'catching-up';
  return (current ? '' : 'Last known: ') + headline(tally(watched(client)));
}

/** Keeps the tab's title true. It needs no paint, so it works while the tab is hidden. @param {Client} client */
export function setTitle(client) {
  const lead = client.status === 'live' ? headlineOf(client) : STATUS_LABELS[client.status];
  document.title = `${lead} · ${client.welcome?.site || 'siterelay'}`;
}

/** Calls `upgraded` when the gateway is no longer the build that this page first met. @param {Client} client @param {() => void} upgraded */
export function onUpgrade(client, upgraded) {
  /** @type {string | undefined} */
  let build;
  client.on('status', () => {
    build ??= client.welcome?.build;
    if (client.welcome?.build !== build) upgraded();
  });
}
