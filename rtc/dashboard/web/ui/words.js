// Turns device data into what an operator reads. No DOM.

import { REASONS } from './reasons.js';

/** @import { Client, Device, State } from '../client/siterelay.d.ts' */

/** @typedef {State | 'expected'} Standing A device's state, or `expected` if it is not online outside its opening hours. */

/** In the order of the list. @type {Readonly<Record<Standing, string>>} */
export const LABELS = {
  offline: 'Offline',
  degraded: 'Warning',
  unknown: 'Unknown',
  maintenance: 'Maintenance',
  expected: 'After hours',
  online: 'Online',
};

export const STANDINGS = /** @type {Standing[]} */ (Object.keys(LABELS));

/** A state from a newer gateway is one that this page cannot vouch for. @param {Pick<Device, 'state'>} device @returns {State} */
export const stateOf = ({ state }) => (Object.hasOwn(LABELS, state) ? state : 'unknown');

/** @param {Device} device @returns {Standing} */
export function standingOf(device) {
  const state = stateOf(device);
  return device.expected && state !== 'online' && state !== 'maintenance' ? 'expected' : state;
}

/** @param {Standing} standing */
export const isProblem = (standing) => standing === 'offline' || standing === 'degraded' || standing === 'unknown';

/** @param {Device} device */
export const nameOf = (device) => device.name || device.id;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} keyword */
export const spaced = (keyword) => keyword.replaceAll('_', ' ');

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;

/** Where a device is and what it is. @param {Device} device */
export const placeOf = (device) => [device.group, device.kind === 'other' ? '' : capital(device.kind ?? '')].filter(Boolean).join(' · ');

/** "Ana is", "Ana and Bo are". @param {string[]} names */
export const whoIs = (names) => `${new Intl.ListFormat('en').format(names)} ${names.length === 1 && names[0] !== 'You' ? 'is' : 'are'}`;

const PRESSING = [...REASONS.keys()];

/**
 * Each reason in plain words with its advice, the most pressing first.
 * @param {Pick<Device, 'reasons' | 'levels'>} device
 * @returns {{words: string, advice: string}[]}
 */
export function reasonsOf({ reasons, levels }) {
  const place = (/** @type {string} */ reason) => (REASONS.has(reason) ? PRESSING.indexOf(reason) : PRESSING.length);
  // A printer with ink or toner takes sheets.
  const sheets = Object.keys(levels ?? {}).some((key) => /toner|ink|black/i.test(key));
  return [...reasons ?? []].sort((a, b) => place(a) - place(b)).map((reason) => {
    const [words, advice] = REASONS.get(reason) ?? [spaced(reason), 'Check the device.'];
    return { words, advice: sheets ? advice.replace('a roll', 'paper') : advice };
  });
}

/** "out of paper, cover open", or the state where there is no reason. @param {Pick<Device, 'state' | 'reasons'>} reading */
export function conditionOf(reading) {
  return reasonsOf(reading).map(({ words }) => words).join(', ') || LABELS[stateOf(reading)].toLowerCase();
}

/**
 * What is the matter, and what to do.
 * @param {Device} device
 * @param {Pick<Client, 'entities'>} client
 * @returns {{what: string, advice: string}}
 */
export function explain(device, client) {
  const standing = standingOf(device);
  const what = capital(conditionOf(device));
  const [lead] = reasonsOf(device);
  if (device.maintenance) return { what: 'In maintenance', advice: device.maintenance.reason ?? '' };
  if (standing === 'expected') return { what, advice: 'Expected outside opening hours.' };
  if (standing === 'online') return { what, advice: device.reachable_only ? 'Answers on the network; nothing more is known.' : '' };
  if (device.last_known?.state) return { what, advice: `Last known: ${conditionOf(device.last_known)}.` };
  if (device.cause) {
    const parent = client.entities.get(`device/${device.cause}`)?.data;
    const name = parent ? nameOf(parent) : device.cause;
    return { what, advice: parent?.maintenance ? `Depends on ${name}, which is in maintenance.` : `See to ${name} first: this depends on it.` };
  }
  if (lead) return { what, advice: lead.advice };
  if (standing === 'unknown') return { what: 'No status yet', advice: device.detail ?? '' };
  return { what, advice: device.detail || 'Check the device.' };
}

/** Who is on a device's incident. @param {Device} device @param {string} [me] */
export function ackedBy(device, me) {
  const names = (device.incident?.acks ?? []).map(({ by }) => by);
  const sorted = [...names.filter((name) => name === me).map(() => 'You'), ...names.filter((name) => name !== me)];
  return sorted.length > 0 ? `${whoIs(sorted)} on it` : '';
}

/** A hub's sites have the shape of devices. @param {Client} client @returns {Device[]} */
export const sitesOf = (client) => [...client.entities.values()].filter(({ type }) => type === 'site.status').map(({ data }) => data);

/** @param {Device} device */
export const isSite = ({ id, site }) => site !== undefined && id === site;

/** On a hub, what goes before a device's name. @param {Device} device */
export const whereOf = (device) => (device.site && !isSite(device) ? `${device.site} · ` : '');

/** The devices. On a hub, a site in trouble stands in for its own, as one problem. @param {Client} client */
export function watched(client) {
  const down = new Map(sitesOf(client).filter(({ state }) => state !== 'online').map((site) => [site.site, site]));
  return [...down.values(), ...client.devices().filter(({ site }) => !down.has(site))];
}

/** @param {Device[]} devices */
export function tally(devices) {
  const counts = /** @type {Record<Standing, number>} */ (Object.fromEntries(STANDINGS.map((standing) => [standing, 0])));
  for (const device of devices) counts[standingOf(device)]++;
  const sites = devices.filter(isSite).length;
  return { ...counts, sites, all: devices.length, problems: counts.offline + counts.degraded + counts.unknown };
}

/** @param {ReturnType<typeof tally>} counts */
export function headline({ all, problems, sites, online }) {
  const needy = [sites > 0 && count(sites, 'site'), problems > sites && count(problems - sites, 'device')].filter(Boolean);
  if (problems > 0) return `${needy.join(' and ')} ${problems === 1 ? 'needs' : 'need'} attention`;
  if (all === 0) return 'No devices yet';
  if (online < all) return 'Nothing needs attention';
  return all === 1 ? 'The one device is online' : `All ${count(all, 'device')} are online`;
}
