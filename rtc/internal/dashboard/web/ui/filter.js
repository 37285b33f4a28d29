// The search, the filters and the open panel. They live in the URL, so that a view can be bookmarked or sent.

import { conditionOf, isSite, lastKnownOf, lastStandingOf, needsAttention, readingOf, standingOf } from './words.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** The fields of a device that have a filter of their own. Each has a select named after it. */
export const FACETS = /** @type {const} */ (['group', 'kind']);
export const FILTERS = ['q', 'state', ...FACETS];

/** @param {string} name */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? '';

/** @param {Record<string, string>} values An empty one is taken out. @param {'pushState' | 'replaceState'} how */
export function setParameters(values, how = 'replaceState') {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history[how](null, '', url);
}

/** Without case and accents, so that "cafe" finds "Café". @param {string} text */
const plain = (text) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** @type {WeakMap<Device, string>} A hub searches all its devices at every paint. */
const texts = new WeakMap();

/** Whether a device, or a hub's site, has every word of a search. @param {string} search @returns {(device: Device) => boolean} */
export function searcher(search) {
  const terms = plain(search).split(/\s+/).filter(Boolean);
  return (device) => terms.every((term) => textOf(device).includes(term));
}

/** @param {Device} device */
function textOf(device) {
  const { id, name, site, group, kind, info } = device;
  const text = texts.get(device) ?? plain([id, name, site, group, kind, conditionOf(readingOf(lastKnownOf(device))), ...Object.values(info ?? {})].join(' '));
  texts.set(device, text);
  return text;
}

/** A problem that is not confirmed stays in its filter, or a restart would empty a filtered wall. @param {Device} device @param {string} state */
const hasState = (device, state) => state === standingOf(device) || (needsAttention(device) && (state === 'problems' || state === lastStandingOf(device)));

/** @param {URLSearchParams} query @returns {(device: Device) => boolean} */
export function matcher(query) {
  const [state, site] = [query.get('state'), query.get('site')];
  const found = searcher(query.get('q') ?? '');
  const facets = FACETS.filter((facet) => query.get(facet));
  return (device) => {
    if (site && device.site && device.site !== site) return false;
    // A site in trouble stands for all its devices, whichever are asked for.
    if (isSite(device)) return true;
    if (state && !hasState(device, state)) return false;
    return facets.every((facet) => device[facet] === query.get(facet)) && found(device);
  };
}
