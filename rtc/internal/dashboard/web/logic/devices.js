// What state a device is in, and which devices there are.

/** @import { Client, Device, State } from '../client/siterelay.d.ts' */

/**
 * @typedef {State | 'expected' | 'unconfirmed'} Standing How a device is shown: its state; `expected` if it is not online outside its
 * opening hours; `unconfirmed` if the state is only the last known.
 */

/** In the order of the list. @type {Readonly<Record<Standing, string>>} */
export const LABELS = {
  offline: 'Offline',
  degraded: 'Warning',
  unknown: 'Unknown',
  unconfirmed: 'Not confirmed',
  maintenance: 'Maintenance',
  expected: 'After hours',
  online: 'Online',
};

export const STANDINGS = /** @type {Standing[]} */ (Object.keys(LABELS));

/** A state that only a newer gateway knows is shown as unknown. @param {Pick<Device, 'state'>} device @returns {State} */
export const stateOf = ({ state }) => (Object.hasOwn(LABELS, state) ? state : 'unknown');

// The words that make a reason one of security or safety, as in the gateway's event.Urgent.
const URGENT = /(^|_)(tamper|tampered|tampering|security|fraud|skimmer|skimming|theft|stolen|intrusion|safety|overheat|overheated|overheating|fire|smoke)(_|$)/;

/** @param {{reasons?: string[]} | undefined} reading */
export const isUrgent = (reading) => reading?.reasons?.some((reason) => URGENT.test(reason)) ?? false;

/** What is shown of a device. Maintenance covers its reading, unless that is urgent. @param {Device} device */
export const readingOf = (device) => (device.maintenance && isUrgent(device.maintenance) ? device.maintenance : device);

/** The standing by the stored state, confirmed or not. An urgent reason is a problem in any state and at any hour. @param {Device} device @returns {Standing} */
export function lastStandingOf(device) {
  const reading = readingOf(device);
  const state = stateOf(reading);
  if (isUrgent(reading)) return isProblem(state) ? state : 'degraded';
  if (state === 'online' || state === 'maintenance') return state;
  if (!device.expected || wasUrgent(device)) return state;
  // On a hub, a site that is switched off for its maintenance is expected too, and so are its devices.
  return device.site_maintenance ? 'maintenance' : 'expected';
}

/** @param {Device} device @returns {Standing} */
export const standingOf = (device) => (device.unconfirmed ? 'unconfirmed' : lastStandingOf(device));

/** A problem stays one until the device says otherwise. @param {Device} device */
export const needsAttention = (device) => isProblem(lastStandingOf(device)) && !isNotJoined(device);

/** When what is shown began. Nobody knows how long a state lasted that is not confirmed. @param {Device} device */
export const sinceOf = (device) => (device.unconfirmed ? undefined : readingOf(device).since);

/** @param {Standing} standing */
export const isProblem = (standing) => standing === 'offline' || standing === 'degraded' || standing === 'unknown';

/** A device with its stored state, which the page marks if it is unconfirmed. @param {Client} client @param {string} id @returns {Device | undefined} */
export function deviceOf(client, id) {
  const device = client.entities.get(`device/${id}`)?.data;
  return device && client.unconfirmed.has(id) ? { ...device, unconfirmed: true } : device;
}

/** Every device, as deviceOf gives it. @param {Client} client @returns {Device[]} */
export function devicesOf(client) {
  return [...client.entities.values()].filter(({ type }) => type === 'device.status')
    .map(({ data }) => (client.unconfirmed.has(data.id) ? { ...data, unconfirmed: true } : data));
}

/** A device as its site last gave it, where a hub has masked it. @param {Device} device @returns {Device} */
export function lastKnownOf(device) {
  // The hub leaves an empty field out of `last_known`, so the mask's own must not show through.
  const unmasked = { reasons: undefined, since: undefined, expected: undefined, last_known: undefined };
  return device.last_known ? { ...device, ...unmasked, ...device.last_known } : device;
}

/** @param {Device} device */
export const nameOf = (device) => device.name || device.id;

/** A hub's sites have the shape of devices. @param {Client} client @returns {Device[]} */
export const sitesOf = (client) => [...client.entities.values()].filter(({ type }) => type === 'site.status').map(({ data }) => data);

/** @param {Device} device */
export const isSite = ({ id, site }) => site !== undefined && id === site;

/** A site that has been given a code and has not used it. That is no trouble. @param {Device} device */
export const isNotJoined = (device) => isSite(device) && (device.reasons?.includes('not_joined') ?? false);

/** A device that had an urgent reason when its site last reported. @param {Device} device @returns {boolean} */
export const wasUrgent = (device) => device.last_known !== undefined && isUrgent(readingOf(lastKnownOf(device)));

/**
 * A site's devices. On a hub, a site in trouble stands in for them, as one problem. A site that is off for the night
 * is none, and so cannot stand in for a device with an urgent reason.
 * @param {{site: Device | undefined, devices: Device[]}} part @returns {Device[]}
 */
export function standIns({ site, devices }) {
  if (!site || site.state === 'online' || isNotJoined(site)) return devices;
  return [site, ...(site.expected ? devices.filter(wasUrgent) : [])];
}

/** @typedef {Record<Standing | 'all' | 'problems' | 'sites' | 'allSites', number>} Counts How many of the problems are `sites`, and of all, `allSites`. */

/** @returns {Counts} */
const noCounts = () => ({ offline: 0, degraded: 0, unknown: 0, unconfirmed: 0, maintenance: 0, expected: 0, online: 0, sites: 0, allSites: 0, all: 0, problems: 0 });

/** @param {Device[]} devices */
export function countByStanding(devices) {
  const counts = noCounts();
  for (const device of devices) counts[standingOf(device)]++;
  const problems = devices.filter(needsAttention);
  return { ...counts, sites: problems.filter(isSite).length, allSites: devices.filter(isSite).length, all: devices.length, problems: problems.length };
}

/** @param {Counts[]} each */
export function sumCounts(each) {
  const sum = noCounts();
  for (const name of /** @type {(keyof Counts)[]} */ (Object.keys(sum))) sum[name] = each.reduce((total, counts) => total + counts[name], 0);
  return sum;
}

/** @param {Pick<Client, 'entities'>} client @param {string} id */
export const hasNote = (client, id) => Boolean(client.entities.get(`note/${id}`)?.data.text);
