// How a hub's list ranks and describes a site, from its verdicts, its own state and its devices'.

import { countByStanding, isNotJoined, isProblem, isUrgent, LABELS, nameOf, needsAttention, readingOf, standingOf, STANDINGS, wasUrgent } from './devices.js';
import { byPlace, placeFor } from './order.js';
import { isSeller } from './roles.js';
import { startedBy } from './site-maintenance.js';
import { configOf, refusalOf, setupOf } from './site-setup.js';
import { count, sentence } from './text.js';
import { age, moment } from './time.js';
import { briefly, isWell, leadOf, markOf, onItOf, rankOf, summarize, verdictOf, whyOf } from './trade.js';
import { describe, explain } from './words.js';

/** @import { Client, Device, SiteMaintenance, TradeRow } from '../client/siterelay.d.ts' */
/** @import { Content } from '../views/row.js' */
/** @import { Standing } from './devices.js' */

/** By the worst verdict, and then by the devices. Sites that have not joined come last. @param {Device} site @param {Device[]} devices @param {TradeRow[]} verdicts */
export function siteRank(site, devices, verdicts) {
  if (isNotJoined(site)) return Number.MAX_SAFE_INTEGER;
  return tradeRank(site, devices, verdicts) * 2 * STANDINGS.length + deviceRank(site, devices);
}

/** @param {Device} site @param {Device[]} devices @param {TradeRow[]} verdicts */
function tradeRank(site, devices, verdicts) {
  const floor = rankOf({ verdict: isGrave(site, devices) ? 'unknown' : 'yes' });
  return verdicts.length > 0 ? Math.min(floor, rankOf(leadOf(verdicts))) : floor;
}

/** A site that is lost, or has a device in danger, never passes for well. @param {Device} site @param {Device[]} devices */
const isGrave = (site, devices) => needsAttention(site) || devices.some((device) => isUrgent(readingOf(device)) || wasUrgent(device));

/** By the last known states, so that a site's restart moves no row. @param {Device} site @param {Device[]} devices */
function deviceRank(site, devices) {
  if (site.state !== 'online') return devices.some(wasUrgent) ? -1 : placeFor(site).rank;
  const withoutProblems = STANDINGS.indexOf(site.notices?.length || refusalOf(site) ? 'unknown' : 'online');
  return devices.filter(needsAttention).reduce((rank, device) => Math.min(rank, Math.floor(placeFor(device).rank)), withoutProblems);
}

/** Names the worst of some devices, and its condition. @param {Device[]} devices at least one */
export function worstOf(devices) {
  const places = devices.map(placeFor);
  const worst = devices[places.indexOf(places.reduce((a, b) => (byPlace(a, b) < 0 ? a : b)))];
  return `${nameOf(worst)}: ${describe(worst)}`;
}

/** @param {Device} site @param {Device[]} devices @param {Client} client @param {TradeRow[]} verdicts @returns {Content} */
export function siteRow(site, devices, client, verdicts) {
  if (isNotJoined(site)) return { name: site.id, standing: 'unconfirmed', what: 'Not joined yet', advice: site.detail ? sentence(site.detail) : explain(site, client).advice };
  const notices = (site.notices ?? []).map(({ message }) => sentence(message));
  const notice = notices.filter((text) => text !== site.detail).join(' ');
  const condition = site.state === 'online' ? onlineSite(site, devices, notice !== '', verdicts, client) : absentSite(site, devices, client);
  const trade = tradeOf(verdicts, isGrave(site, devices) ? condition.standing : undefined, client.now());
  return {
    name: site.id,
    place: [count(devices.length, 'device'), site.version].filter(Boolean).join(' · '),
    notice: [refusalOf(site), notice].filter(Boolean).join(' '),
    setup: setupOf(site),
    config: configOf(site),
    trade,
    ...condition,
  };
}

/** @param {TradeRow[]} verdicts one site's @param {Standing | undefined} grave the mark in place of a good one @param {number} now @returns {Content['trade']} */
function tradeOf(verdicts, grave, now) {
  const summary = summarize(verdicts);
  if (!summary) return undefined;
  const { row, aside } = summary;
  const mark = grave && isWell(row) ? grave : markOf(row);
  return { verdict: verdictOf(row), mark, what: briefly(summary), why: whyOf(row, now) || aside, onIt: onItOf(row) };
}

/** @param {Device} site @param {Device[]} devices @param {Client} client @returns {Content} */
function absentSite(site, devices, client) {
  const lasted = age(site.since, client.now());
  const { what, advice } = explain(site, client);
  const standing = standingOf(site);
  const urgent = devices.filter(wasUrgent);
  if (urgent.length > 0) return { standing: 'offline', what, advice: worstOf(urgent), state: LABELS.offline, age: lasted };
  if (standing === 'maintenance' && site.site_maintenance) return { ...inMaintenance('Off for maintenance', site.site_maintenance, client), age: lasted };
  if (standing === 'expected') return { standing, what: 'Switched off after hours', advice, state: LABELS.expected, age: lasted };
  return { standing, what, advice: site.detail || advice, state: LABELS[standing], age: lasted };
}

/** @param {string} what @param {SiteMaintenance} maintenance @param {Client} client @returns {Content} */
function inMaintenance(what, maintenance, client) {
  return { standing: 'maintenance', what: `${what} until ${moment(maintenance.until, client.now())}`, advice: startedBy(maintenance) };
}

/** @param {Device} site @param {Device[]} devices @param {boolean} hasNotice @param {TradeRow[]} verdicts @param {Client} client @returns {Content} */
function onlineSite(site, devices, hasNotice, verdicts, client) {
  if (devices.length === 0) return { standing: 'unknown', what: isSeller(client) ? 'None of your devices' : 'No devices yet' };
  const counts = countByStanding(devices);
  const notWell = STANDINGS.filter((standing) => (isProblem(standing) || standing === 'unconfirmed') && counts[standing] > 0);
  if (notWell.length === 0 && site.site_maintenance) return inMaintenance('In maintenance', site.site_maintenance, client);
  if (notWell.length === 0 && hasNotice) return { standing: 'degraded', what: 'Its gateway has a notice' };
  if (notWell.length === 0) return { standing: 'online', what: verdicts.every(isWell) ? 'No problems' : `${counts.online} of ${counts.all} online` };
  return {
    standing: notWell[0],
    what: notWell.map((standing) => `${counts[standing]} ${LABELS[standing].toLowerCase()}`).join(', '),
    advice: worstOf(devices.filter((device) => device.unconfirmed || needsAttention(device))),
  };
}
