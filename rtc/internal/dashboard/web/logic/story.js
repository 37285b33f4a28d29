// Reads a room's events as a story: what each one changed, and who did it. No DOM.

import { nameOf, standingOf, stateOf } from './devices.js';
import { capital } from './text.js';
import { conditionOf } from './words.js';

/** @import { Device, RelayEvent } from '../client/siterelay.d.ts' */
/** @import { Standing } from './devices.js' */

/** @typedef {{text: string, quote?: string, standing?: Standing, at?: number}} Line */

/** A hub makes events of its own when it loses a site and finds it again. The device did not change. @param {RelayEvent} event */
export const isSitesOwn = (event) => !event.hub && !event.data?.last_known;

/**
 * @param {RelayEvent} event
 * @param {RelayEvent | undefined} previous the same entity's event before it, if known
 * @returns {Line[]} nothing for a change that only moved a level or the like
 */
export function tell(event, previous) {
  const { type, data, actor, at } = event;
  if (type === 'note.saved') return [{ text: `${data.by} ${data.text ? 'saved' : 'cleared'} the note`, quote: data.text }];
  if (type === 'note.removed') return [{ text: 'The note was removed' }];
  if (type === 'device.removed') return [{ text: actor ? `${actor} removed the device` : 'Removed' }];
  if (type !== 'device.status') return [];
  // A hub may have met a device long after its state began.
  if (event.version === 1) return tellDevice(data, undefined, actor).map((line) => ({ ...line, at: data.since || at }));
  if (!previous && data.since < at) return [tellMidway(data, actor, at)];
  return tellDevice(data, previous?.type === type ? previous.data : undefined, actor);
}

/**
 * The oldest event at hand may have moved only a level, so it must not read as the start of its state.
 * @param {Device} device @param {string | undefined} actor @param {number} at @returns {Line}
 */
function tellMidway(device, actor, at) {
  if (device.incident?.acks?.some((ack) => ack.by === actor && ack.at === at)) return { text: `${actor} is on it` };
  const state = { online: 'online', degraded: 'in need of attention', offline: 'offline', unknown: 'unknown', maintenance: 'in maintenance' }[stateOf(device)];
  return { text: `Still ${state}${device.reasons?.length ? `: ${conditionOf(device)}` : ''}`, standing: standingOf(device) };
}

/** @param {Device} after @param {Device | undefined} before @param {string | undefined} actor @returns {Line[]} */
function tellDevice(after, before, actor) {
  /** @type {Line[]} */
  const lines = [];
  const standing = standingOf(after);
  const { maintenance } = after;
  const plan = (/** @type {Device | undefined} */ device) => `${device?.maintenance?.by} ${device?.maintenance?.reason} ${device?.maintenance?.until}`;
  const condition = (/** @type {Device} */ device) => conditionOf(device.maintenance ?? device);

  if (maintenance && plan(after) !== plan(before)) {
    lines.push({ text: `${maintenance.by} started maintenance`, quote: maintenance.reason, standing });
  } else if (!maintenance && before?.maintenance) {
    lines.push({ text: `${actor ? `${actor} ended maintenance` : 'Maintenance ended'}: ${condition(after)}`, standing });
  } else if (!before || condition(after) !== condition(before) || standing !== standingOf(before)) {
    const text = standing === 'unknown' && !after.reasons?.length ? 'No status yet' : capital(condition(after));
    const aside = maintenance ? ', during maintenance' : standing === 'expected' ? ', after hours' : '';
    lines.push({ text: text + aside, standing });
  }
  for (const { by } of after.incident?.acks ?? []) {
    const fresh = before ? !before.incident?.acks?.some((ack) => ack.by === by) : by === actor;
    if (fresh) lines.push({ text: `${by} is on it` });
  }
  if (before && nameOf(before) !== nameOf(after)) lines.push({ text: `Renamed from ${nameOf(before)}` });
  const [old, current] = [before?.info?.certificate, after.info?.certificate];
  if (old && current && old !== current) lines.push({ text: 'Its certificate changed' });
  return lines;
}
