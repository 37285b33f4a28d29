// The search, the filters and the open panel. They live in the URL, so that a view can be bookmarked or sent.

import { conditionOf, isProblem, isSite, standingOf } from './words.js';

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
export const plain = (text) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** @param {URLSearchParams} query @returns {(device: Device) => boolean} */
export function matcher(query) {
  const [state, site] = [query.get('state'), query.get('site')];
  const terms = plain(query.get('q') ?? '').split(/\s+/).filter(Boolean);
  const facets = FACETS.filter((facet) => query.get(facet));
  return (device) => {
    if (site && device.site && device.site !== site) return false;
    // A site in trouble stands for all its devices, whichever are asked for.
    if (isSite(device)) return true;
    const standing = standingOf(device);
    if (state && state !== standing && !(state === 'problems' && isProblem(standing))) return false;
    if (facets.some((facet) => device[facet] !== query.get(facet))) return false;
    if (terms.length === 0) return true;
    const fields = [device.id, device.name, device.site, device.group, device.kind, conditionOf(device), ...Object.values(device.info ?? {})];
    const text = plain(fields.join(' '));
    return terms.every((term) => text.includes(term));
  };
}
