// Gathers changes of condition, so that one is announced once and a burst as one summary.

import { deviceOf, lastKnownOf, lastStandingOf, nameOf, readingOf } from './devices.js';
import { headlineOf } from './health.js';
import { count } from './text.js';
import { describe, whereOf } from './words.js';

/** @import { Change, Client, Device } from '../client/siterelay.d.ts' */
/** @import { Census } from './census.js' */

// A burst ends after this long with no change, or else at the limit.
const QUIET_MS = 700;
const MAX_BURST_MS = 5000;

/** @typedef {{before?: Device, after?: Device}} Transition A device at the start of a burst and at its end. */

/**
 * What must differ for a change to be news. That a device is confirmed is none, nor that a hub masks it: there the news
 * is its site.
 * @param {Device | undefined} device
 */
function conditionKey(device) {
  const known = device && lastKnownOf(device);
  return known ? `${lastStandingOf(known)} ${readingOf(known).reasons ?? ''}` : '';
}

/** @param {Transition} transition */
const isNews = ({ before, after }) => conditionKey(before) !== conditionKey(after);

/**
 * Calls `listener` after each burst, with the devices that ended it otherwise than they began. The first snapshot is no news.
 * @param {Client} client @param {(transitions: Transition[]) => void} listener
 * @returns {() => void} stops it
 */
export function onNews(client, listener) {
  /** @type {Map<string, Transition>} */
  const burst = new Map();
  let burstBegan = 0;
  let hasSnapshot = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  const endBurst = () => {
    const news = [...burst.values()].filter(isNews);
    burst.clear();
    if (news.length > 0) listener(news);
  };
  /** @param {Change} change */
  const add = ({ entity, before, after }) => {
    if (entity.startsWith('note/') || !isNews({ before: before?.data, after: after?.data })) return;
    if (burst.size === 0) burstBegan = performance.now();
    const first = burst.get(entity) ?? { before: before && lastKnownOf(before.data) };
    burst.set(entity, { before: first.before, after: after?.data });
    clearTimeout(timer);
    timer = setTimeout(endBurst, Math.min(QUIET_MS, burstBegan + MAX_BURST_MS - performance.now()));
  };
  const stopRecovered = client.on('recovered', () => { hasSnapshot = true; });
  const stopChange = client.on('change', ({ changes }) => {
    if (hasSnapshot) changes.forEach(add);
  });
  return () => {
    stopRecovered();
    stopChange();
    clearTimeout(timer);
  };
}

/** What a screen reader says of a burst. @param {Transition[]} transitions @param {Client} client @param {Census} [census] */
export function announcement(transitions, client, census) {
  if (transitions.length === 1) {
    const [{ before, after }] = transitions;
    if (after) return `${whereOf(after)}${nameOf(after)}: ${describe(deviceOf(client, after.id) ?? after)}.`;
    if (before) return `${whereOf(before)}${nameOf(before)} was removed.`;
  }
  const removed = transitions.filter(({ after }) => !after).length;
  const changed = transitions.length - removed;
  const parts = [
    changed > 0 && `${count(changed, 'device')} changed.`,
    removed > 0 && `${count(removed, 'device was', 'devices were')} removed.`,
  ];
  return `${parts.filter(Boolean).join(' ')} ${headlineOf(client, census)}.`;
}
