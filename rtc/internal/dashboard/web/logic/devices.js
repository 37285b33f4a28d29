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
  return device.expected && !wasUrgent(device) ? 'expected' : state;
}

/** @param {Device} device @returns {Standing} */
export const standingOf = (device) => (device.unconfirmed ? 'unconfirmed' : lastStandingOf(device));

/** A problem stays one until the device says otherwise. @param {Device} device */
export const needsAttention = (device) => isProblem(lastStandingOf(device));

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

/** A device that had an urgent reason when its site last reported. @param {Device} device @returns {boolean} */
export const wasUrgent = (device) => device.last_known !== undefined && isUrgent(readingOf(lastKnownOf(device)));

/**
 * The devices. On a hub, a site in trouble stands in for its own, as one problem. A site that is off for the night
 * is none, and so cannot stand in for a device with an urgent reason.
 * @param {Client} client @returns {Device[]}
 */
export function devicesAndDownSites(client) {
  const down = new Map(sitesOf(client).filter(({ state }) => state !== 'online').map((site) => [site.site, site]));
  const devices = devicesOf(client).filter((device) => {
    const site = down.get(device.site);
    return !site || (site.expected && wasUrgent(device));
  });
  return [...down.values(), ...devices];
}

/** Also `all`, `problems`, and how many of those problems are `sites`. @param {Device[]} devices */
export function countByStanding(devices) {
  const counts = /** @type {Record<Standing, number>} */ (Object.fromEntries(STANDINGS.map((standing) => [standing, 0])));
  for (const device of devices) counts[standingOf(device)]++;
  const problems = devices.filter(needsAttention);
  return { ...counts, sites: problems.filter(isSite).length, all: devices.length, problems: problems.length };
}

/** @param {Pick<Client, 'entities'>} client @param {string} id */
export const hasNote = (client, id) => Boolean(client.entities.get(`note/${id}`)?.data.text);
