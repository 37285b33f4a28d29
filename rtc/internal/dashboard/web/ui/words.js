// Turns device data into what an operator reads. No DOM.

import { REASONS } from './reasons.js';

/** @import { Client, Device, State } from '../client/siterelay.d.ts' */

/**
 * @typedef {State | 'expected' | 'unconfirmed'} Standing A device's state; `expected` if it is not online outside its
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

/** A state from a newer gateway is one that this page cannot vouch for. @param {Pick<Device, 'state'>} device @returns {State} */
export const stateOf = ({ state }) => (Object.hasOwn(LABELS, state) ? state : 'unknown');

// The words that make a reason one of security or safety, as in the gateway's event.Urgent.
const URGENT = /(^|_)(tamper|tampered|tampering|security|fraud|skimmer|skimming|theft|stolen|intrusion|safety|overheat|overheated|overheating|fire|smoke)(_|$)/;

/** @param {{reasons?: string[]} | undefined} reading */
export const isUrgent = (reading) => reading?.reasons?.some((reason) => URGENT.test(reason)) ?? false;

/** What is shown of a device. Maintenance covers its reading, unless that is urgent. @param {Device} device */
export const readingOf = (device) => (device.maintenance && isUrgent(device.maintenance) ? device.maintenance : device);

/** The standing by the stored state, confirmed or not. Nothing excuses an urgent reason. @param {Device} device @returns {Standing} */
export function lastStandingOf(device) {
  const reading = readingOf(device);
  const state = stateOf(reading);
  if (isUrgent(reading)) return isProblem(state) ? state : 'degraded';
  return device.expected && !wasUrgent(device) && state !== 'online' && state !== 'maintenance' ? 'expected' : state;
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

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Pick<Client, 'welcome'> | undefined} client */
export const serverOf = (client) => (client?.welcome?.hub ? 'hub' : 'gateway');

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
  const place = (/** @type {string} */ reason) => (
    (REASONS.has(reason) ? PRESSING.indexOf(reason) : PRESSING.length) - (URGENT.test(reason) ? 2 * PRESSING.length : 0)
  );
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

/** A device's condition, which never passes for current when it is not. @param {Device} device */
export function describe(device) {
  const condition = conditionOf(readingOf(lastKnownOf(device)));
  return device.unconfirmed || device.last_known ? `not confirmed (last known: ${condition})` : condition;
}

/**
 * What is the matter, and what to do.
 * @param {Device} device
 * @param {Pick<Client, 'entities'>} client
 * @returns {{what: string, advice: string}}
 */
export function explain(device, client) {
  const standing = standingOf(device);
  const reading = readingOf(device);
  const what = capital(conditionOf(reading));
  const [lead] = reasonsOf(reading);
  if (device.last_known) return { what, advice: `Last known: ${conditionOf(readingOf(lastKnownOf(device)))}.` };
  if (device.unconfirmed) {
    const known = lastStandingOf(device) === 'unknown' && !lead ? 'No status yet.' : `Last known: ${conditionOf(reading)}.`;
    return { what: LABELS.unconfirmed, advice: isUrgent(reading) ? `${known} ${lead.advice}` : known };
  }
  if (isUrgent(reading)) return { what, advice: lead.advice };
  if (device.maintenance) return { what: 'In maintenance', advice: device.maintenance.reason ?? '' };
  if (standing === 'expected') return { what, advice: 'Expected outside opening hours.' };
  if (standing === 'online') return { what, advice: device.reachable_only ? 'Answers on the network; nothing more is known.' : '' };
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

/** A device that was in danger when its site was last heard. @param {Device} device @returns {boolean} */
export const wasUrgent = (device) => device.last_known !== undefined && isUrgent(readingOf(lastKnownOf(device)));

/**
 * The devices. On a hub, a site in trouble stands in for its own, as one problem. A site that is off for the night
 * is none, and so cannot stand in for a device that was in danger.
 * @param {Client} client @returns {Device[]}
 */
export function watched(client) {
  const down = new Map(sitesOf(client).filter(({ state }) => state !== 'online').map((site) => [site.site, site]));
  return [...down.values(), ...devicesOf(client).filter((device) => !down.has(device.site) || (down.get(device.site)?.expected && wasUrgent(device)))];
}

/** @param {Device[]} devices */
export function tally(devices) {
  const counts = /** @type {Record<Standing, number>} */ (Object.fromEntries(STANDINGS.map((standing) => [standing, 0])));
  for (const device of devices) counts[standingOf(device)]++;
  const problems = devices.filter(needsAttention);
  return { ...counts, sites: problems.filter(isSite).length, all: devices.length, problems: problems.length };
}

/** @param {ReturnType<typeof tally>} counts */
export function headline({ all, problems, sites, online, unconfirmed }) {
  const needy = [sites > 0 && count(sites, 'site'), problems > sites && count(problems - sites, 'device')].filter(Boolean);
  const rest = unconfirmed > 0 ? ` · ${unconfirmed.toLocaleString('en')} not confirmed` : '';
  if (problems > 0) return `${needy.join(' and ')} ${problems === 1 ? 'needs' : 'need'} attention${rest}`;
  if (unconfirmed > 0) return `${count(unconfirmed, 'device is', 'devices are')} not confirmed`;
  if (all === 0) return 'No devices yet';
  if (online < all) return 'Nothing needs attention';
  return all === 1 ? 'The one device is online' : `All ${count(all, 'device')} are online`;
}
