// Turns device data into what an operator reads.

import { isSite, isUrgent, LABELS, lastKnownOf, lastStandingOf, nameOf, readingOf, standingOf, stateOf } from './devices.js';
import { REASONS } from './reasons.js';
import { capital, count, spaced, whoIs } from './text.js';
import { moment } from './time.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

/** @param {Pick<Client, 'welcome'> | undefined} client */
export const serverOf = (client) => (client?.welcome?.hub ? 'hub' : 'gateway');

/** Where a device is and what it is. @param {Device} device */
export const placeOf = (device) => [device.site, device.group, device.kind === 'other' ? '' : capital(device.kind ?? '')].filter(Boolean).join(' · ');

const REASON_ORDER = [...REASONS.keys()];

/** Urgent reasons come first. Otherwise they are in the table's order, with unknown ones last. @param {string} reason */
function reasonRank(reason) {
  const index = REASONS.has(reason) ? REASON_ORDER.indexOf(reason) : REASON_ORDER.length;
  return isUrgent({ reasons: [reason] }) ? index - 2 * REASON_ORDER.length : index;
}

/**
 * Each reason in plain words with its advice, the most pressing first.
 * @param {Pick<Device, 'reasons' | 'levels'>} device
 * @returns {{words: string, advice: string}[]}
 */
export function reasonsOf({ reasons, levels }) {
  // A printer with ink or toner takes sheets.
  const sheets = Object.keys(levels ?? {}).some((key) => /toner|ink|black/i.test(key));
  return [...reasons ?? []].sort((a, b) => reasonRank(a) - reasonRank(b)).map((reason) => {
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
  if (device.expected && device.site_maintenance) return { what, advice: 'Expected during the site’s maintenance.' };
  if (standing === 'expected') return { what, advice: 'Expected outside opening hours.' };
  if (standing === 'online' && device.reachable_only) return { what: lead ? what : 'Reachable only', advice: 'Nothing more is known: it may still not work.' };
  if (standing === 'online') return { what, advice: '' };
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

/** On a hub, what goes before a device's name. @param {Device} device */
export const whereOf = (device) => (device.site && !isSite(device) ? `${device.site} · ` : '');

/** "1 site and 2 devices". @param {number} total @param {number} sites how many of them are sites */
const sitesAndDevices = (total, sites) => [sites > 0 && count(sites, 'site'), total > sites && count(total - sites, 'device')].filter(Boolean).join(' and ');

/**
 * @param {ReturnType<typeof import('./devices.js').countByStanding>} counts
 * @param {boolean} [atRisk] A verdict is not well, as when the only terminal is in maintenance. That rules out an all-clear.
 */
export function headline({ all, allSites, problems, sites, online, unconfirmed }, atRisk = false) {
  const rest = unconfirmed > 0 ? ` · ${unconfirmed.toLocaleString('en')} not confirmed` : '';
  if (problems > 0) return `${sitesAndDevices(problems, sites)} ${problems === 1 ? 'needs' : 'need'} attention${rest}`;
  if (unconfirmed > 0) return `${count(unconfirmed, 'device is', 'devices are')} not confirmed`;
  if (all === 0) return 'No devices yet';
  if (online < all) return atRisk ? `${sitesAndDevices(all - online, allSites)} ${all - online === 1 ? 'is' : 'are'} not online` : 'Nothing needs attention';
  return all === 1 ? 'The one device is online' : `All ${count(all, 'device')} are online`;
}

/** A device that is off after hours, or with its whole site, still shows its true state. @param {Device} device */
export function shownState(device) {
  const standing = standingOf(device);
  return LABELS[standing === 'expected' || standing === 'maintenance' ? stateOf(device) : standing];
}

/** Without it, a seller's all-clear would read as the whole site's. Empty for anyone else. @param {Client} client */
export function onlyGroups({ welcome }) {
  const names = (welcome?.groups ?? []).map((glob) => globInWords(glob.trim()));
  if (names.length > MAX_GROUP_NAMES) names.splice(MAX_GROUP_NAMES - 1, Infinity, `${names.length - MAX_GROUP_NAMES + 1} more`);
  return names.length > 0 ? `Showing only ${new Intl.ListFormat('en').format(names)}` : '';
}

const MAX_GROUP_NAMES = 4;

/** @param {string} glob */
function globInWords(glob) {
  if (glob === '*') return 'devices that are in a group';
  // A backslash makes the next character plain.
  const shape = glob.replace(/\\./g, 'x');
  const text = glob.replace(/\\(.)/g, '$1');
  if (/^[^*?]+\*$/.test(shape)) return `groups that begin with “${text.slice(0, -1).trim()}”`;
  return /[*?]/.test(shape) ? `groups like “${text}”` : text;
}

export const HAS_NOTE = 'Has a note';

/** @param {string[]} typists */
export const typingHint = (typists) => (typists.length > 0 ? `${whoIs(typists)} typing…` : '');

/** @param {{until?: number}} maintenance @param {number} now */
export const untilOf = ({ until }, now) => `until ${until ? moment(until, now) : 'someone ends it'}`;
