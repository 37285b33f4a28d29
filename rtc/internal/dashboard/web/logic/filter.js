// The search and the filters, for the list and the wall. They come from the URL's query.

import { bestMatch, detailTest, identifiersOf, joinedOf } from './detail-search.js';
import { bare } from './details.js';
import { hasNote, isSite, LABELS, lastKnownOf, lastStandingOf, needsAttention, readingOf, standingOf, STANDINGS } from './devices.js';
import { remembering } from './remembering.js';
import { capital, fold } from './text.js';
import { ackedBy, conditionOf, explain, HAS_NOTE, reasonsOf, shownState } from './words.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

/** @typedef {Pick<Client, 'entities' | 'welcome'>} Known What a search reads besides the device. */

/**
 * @typedef {object} Facet Something of a device that has a filter and a select of its own.
 * @property {string} name In the URL.
 * @property {string} noun
 * @property {(device: Device) => string[]} valuesOf
 * @property {(value: string) => string} labelOf
 * @property {boolean} [onlyHub] One site's list is short enough to do without its select.
 */

/** The filter on a hub's sites is `shop`, since `site` opens one. @type {Facet[]} */
export const FACETS = [
  { name: 'shop', noun: 'site', valuesOf: ({ site }) => [site ?? ''], labelOf: String, onlyHub: true },
  { name: 'group', noun: 'group', valuesOf: ({ group }) => [group ?? ''], labelOf: String },
  { name: 'kind', noun: 'kind', valuesOf: ({ kind }) => [kind ?? ''], labelOf: (kind) => capital(fold(kind)) },
  { name: 'reason', noun: 'reason', valuesOf: (device) => readingOf(device).reasons ?? [], labelOf: reasonLabel, onlyHub: true },
];
export const FILTERS = ['q', 'state', 'setup', ...FACETS.map(({ name }) => name)];

/** @param {string} reason */
function reasonLabel(reason) { return capital(reasonsOf({ reasons: [fold(reason)] })[0].words); }

/** The `state` filter as a standing or 'problems'. It may be written as on the screen: "Warning". @param {URLSearchParams} query */
export function stateFilter(query) {
  const state = fold(query.get('state') ?? '');
  return STANDINGS.find((standing) => fold(LABELS[standing]) === state) ?? state;
}

/** The filters of a query as one text, to tell whether they have changed. @param {URLSearchParams} query */
export const filtersOf = (query) => JSON.stringify(FILTERS.map((name) => query.get(name)));

/** A facet's value as the devices spell it, or as it was asked for if none has it. @param {string} asked @param {Set<string>} values */
export function spelling(asked, values) {
  const wanted = fold(asked);
  if (!wanted) return '';
  return values.has(asked) ? asked : [...values].find((value) => fold(value) === wanted) ?? asked;
}

/** Names each filter that is in force, such as "Kind: Terminal". @param {URLSearchParams} query @param {Device[]} [devices] @returns {string[]} */
export function describeFilters(query, devices = []) {
  const state = stateFilter(query);
  const standing = STANDINGS.find((known) => known === state);
  const search = query.get('q')?.trim();
  const filters = [
    ['State', standing ? LABELS[standing] : capital(state)],
    ...FACETS.map(({ name, noun, valuesOf, labelOf }) => {
      const asked = query.get(name)?.trim();
      return [capital(noun), asked && labelOf(spelling(asked, new Set(devices.flatMap(valuesOf))))];
    }),
    ['Search', search && `“${search}”`],
  ];
  return filters.filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`);
}

/** @type {WeakMap<Device, string>} A cache, since a hub searches all its devices at every key. */
const searchTexts = new WeakMap();

/** The words that a device's row shows, and its id. @param {Device} device @param {Known} client */
function searchText(device, client) {
  let text = searchTexts.get(device);
  if (text === undefined) {
    const { id, name, site, group, kind } = device;
    const { what, advice } = explain(device, client);
    const condition = conditionOf(readingOf(lastKnownOf(device)));
    const people = ackedBy(device, client.welcome?.actor);
    const state = `${LABELS[standingOf(device)]} ${shownState(device)}`;
    text = fold([id, name, site, group, kind, state, condition, what, advice, people].join(' '));
    searchTexts.set(device, text);
  }
  return text;
}

/** Tests what a device's row shows for one folded word. @param {string} word @param {Known} client @returns {(device: Device) => boolean} */
function rowTest(word, client) {
  const meansNote = fold(HAS_NOTE).includes(word);
  return (device) => searchText(device, client).includes(word) || (meansNote && hasNote(client, device.id));
}

/** Works out ahead what a search reads of a device, so that the first key need not. @param {Device} device @param {Known} client */
export function prepareSearch(device, client) {
  searchText(device, client);
  namesOf(device);
  joinedOf(device);
}

/** Whether a device has every word of a search. @param {string} search @param {Known} client @returns {(device: Device) => boolean} */
export function searcher(search, client) {
  const words = wordsOf(search).map((word) => ({ inRow: rowTest(word, client), inDetails: detailTest(word) }));
  return (device) => words.every(({ inRow, inDetails }) => inRow(device) || inDetails(device));
}

/** The detail by which a search found a device, if its row alone would not show why. @param {string} search @param {Device} device @param {Known} client */
export function whyFound(search, device, client) {
  const words = wordsOf(search).filter((word) => !rowTest(word, client)(device));
  return words.length > 0 ? bestMatch(device, words) : undefined;
}

/** @param {string} search @param {string} text */
export const hasEveryWord = (search, text) => wordsOf(search).every((word) => fold(text).includes(word));

/** @param {string} search */
const wordsOf = (search) => fold(search).split(' ').filter(Boolean);

/** @typedef {Partial<Device> & {id: string}} Named */

const namesOf = remembering((/** @type {Named} */ device) => ({ label: fold(device.name ?? device.id), id: fold(device.id), ...identifiersOf(device) }));

/**
 * How well a search names a device: 3 for its very name, id, serial, MAC or host, 2 for several whole words of its name, 1 for a part of its
 * name that spans words, else 0. One word is no more than a filter, and leaves the problems first.
 * @param {string} search @returns {(device: Named) => number}
 */
export function ranker(search) {
  const phrase = fold(search);
  const code = bare(phrase);
  const words = phrase.split(' ');
  return (device) => {
    if (!phrase) return 0;
    const { label, id, addresses, codes } = namesOf(device);
    if (phrase === label || phrase === id || addresses.includes(phrase) || codes.includes(code)) return 3;
    if (words.length === 1) return 0;
    const ownWords = label.split(' ');
    if (words.every((word) => ownWords.includes(word))) return 2;
    return label.includes(phrase) ? 1 : 0;
  };
}

/** A problem that is not confirmed stays in its filter, or a restart would empty a filtered wall. @param {Device} device @param {string} state */
function hasState(device, state) {
  if (state === standingOf(device)) return true;
  return needsAttention(device) && (state === 'problems' || state === lastStandingOf(device));
}

/** Whether a device passes every filter of a URL, in any letter case. @param {URLSearchParams} query @param {Known} [client] @returns {(device: Device) => boolean} */
export function matcher(query, client = { entities: new Map(), welcome: null }) {
  const state = stateFilter(query);
  const site = fold(query.get('site') ?? '');
  const shop = fold(query.get('shop') ?? '');
  const found = searcher(query.get('q') ?? '', client);
  const facets = FACETS.map((facet) => ({ facet, wanted: fold(query.get(facet.name) ?? '') })).filter(({ wanted }) => wanted);
  return (device) => {
    if (site && device.site && fold(device.site) !== site) return false;
    // A site in trouble stands for all its devices, whichever are asked for.
    if (isSite(device)) return !shop || fold(device.id) === shop;
    if (state && !hasState(device, state)) return false;
    return facets.every(({ facet, wanted }) => facet.valuesOf(device).some((value) => fold(value) === wanted)) && found(device);
  };
}
