// Gathers changes of condition, so that one is told once and a burst as one. No DOM.

import { deviceOf, lastKnownOf, lastStandingOf, nameOf, readingOf } from './devices.js';
import { headlineOf } from './health.js';
import { count } from './text.js';
import { describe, whereOf } from './words.js';

/** @import { Change, Client, Device } from '../client/siterelay.d.ts' */

const QUIET_MS = 700;
const LONGEST_MS = 5000;

/** @typedef {{before?: Device, after?: Device}} Turn */

/** It is no news that a device is confirmed, or that a hub masks it: there the news is its site. @param {Device | undefined} device */
function gist(device) {
  const known = device && lastKnownOf(device);
  return known ? `${lastStandingOf(known)} ${readingOf(known).reasons ?? ''}` : '';
}

/**
 * Calls `tell` with each burst's devices that ended up otherwise than they began. The first snapshot is no news.
 * @param {Client} client @param {(turns: Turn[]) => void} tell
 * @returns {() => void} stops it
 */
export function onNews(client, tell) {
  /** @type {Map<string, Turn>} */
  const turns = new Map();
  let began = 0;
  let started = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  const flush = () => {
    const news = [...turns.values()].filter(({ before, after }) => gist(before) !== gist(after));
    turns.clear();
    if (news.length > 0) tell(news);
  };
  /** @param {Change} change */
  const take = ({ entity, before, after }) => {
    if (entity.startsWith('note/') || gist(before?.data) === gist(after?.data)) return;
    if (turns.size === 0) began = performance.now();
    turns.set(entity, { before: (turns.get(entity) ?? { before: before && lastKnownOf(before.data) }).before, after: after?.data });
    clearTimeout(timer);
    timer = setTimeout(flush, Math.min(QUIET_MS, began + LONGEST_MS - performance.now()));
  };
  const stopRecovered = client.on('recovered', () => { started = true; });
  const stopChange = client.on('change', ({ changes }) => started && changes.forEach(take));
  return () => {
    stopRecovered();
    stopChange();
    clearTimeout(timer);
  };
}

/** @param {Turn[]} turns @param {Client} client */
export function announcement(turns, client) {
  const [{ before, after }] = turns;
  if (turns.length === 1 && after) return `${whereOf(after)}${nameOf(after)}: ${describe(deviceOf(client, after.id) ?? after)}.`;
  if (turns.length === 1 && before) return `${whereOf(before)}${nameOf(before)} was removed.`;
  const removed = turns.filter((turn) => !turn.after).length;
  const parts = [
    removed < turns.length && `${count(turns.length - removed, 'device')} changed.`,
    removed > 0 && `${count(removed, 'device was', 'devices were')} removed.`,
  ];
  return `${parts.filter(Boolean).join(' ')} ${headlineOf(client)}.`;
}
