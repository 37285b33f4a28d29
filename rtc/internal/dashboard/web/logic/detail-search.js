// The part of the search that looks at what a row does not show: model, serial, address and the like, and the shop's own fields.

import { bare } from './details.js';
import { remembering } from './remembering.js';
import { capital, fold, spaced } from './text.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** @typedef {{label: string, value: string, folded: string, code: string}} Entry `code` is a serial or MAC without punctuation. */
/** @typedef {{label: string, before: string, found: string, after: string}} Match A value, cut round the part that was found. */

const CODES = new Set(['Serial', 'MAC']);
// A shorter word is in too many codes by chance.
const MIN_CODE_LENGTH = 4;
// A longer start of a value would push what was found out of the row.
const MAX_BEFORE = 12;

/** @param {Device} device @returns {Entry[]} */
function entriesOf({ model, serial, address, mac, driver, info, fields }) {
  const reported = Object.entries(info ?? {}).map(([name, value]) => [capital(spaced(name)), value]);
  const listed = Object.entries({ Model: model, Serial: serial, Address: address, MAC: mac, Driver: driver });
  return [...reported, ...listed, ...Object.entries(fields ?? {})].flatMap(([label = '', value]) => (
    value ? { label, value, folded: fold(value), code: CODES.has(label) ? bare(value) : '' } : []
  ));
}

/** All of a device's entries as one, which is many times quicker to make and to search. No word of a search spans a space. */
export const joinedOf = remembering((/** @type {Device} */ { model, serial, address, mac, driver, info = {}, fields = {} }) => ({
  folded: fold([...Object.values(info), model, serial, address, mac, driver, ...Object.values(fields)].join(' ')),
  code: [info.serial, serial, mac, fields.Serial, fields.MAC].map((text) => (text ? bare(text) : '')).join(' '),
}));

/** A short word must stand alone, or "stall 4" would find every address with a 4. @param {string} word @returns {(folded: string) => boolean} */
function wordTest(word) {
  if (!/^\w{1,2}$/.test(word)) return (folded) => folded.includes(word);
  const alone = new RegExp(`(^| )${word}( |$)`);
  return (folded) => alone.test(folded);
}

/** Tests an entry for one folded word. A serial or MAC may be written with any punctuation. @param {string} word */
function entryTest(word) {
  // With its dots gone, an IP address could be found in a serial.
  const code = /^\d{1,3}\.[\d.]*$/.test(word) ? '' : bare(word);
  const holds = wordTest(word);
  return (/** @type {Pick<Entry, 'folded' | 'code'>} */ entry) => holds(entry.folded) || (code.length >= MIN_CODE_LENGTH && entry.code.includes(code));
}

/** Tests a device's details for one folded word. @param {string} word @returns {(device: Device) => boolean} */
export function detailTest(word) {
  const test = entryTest(word);
  return (device) => test(joinedOf(device));
}

/** The detail that has most of some folded words. @param {Device} device @param {string[]} words @returns {Match | undefined} */
export function bestMatch(device, words) {
  const tests = words.map(entryTest);
  const scored = entriesOf(device).map((entry) => ({ entry, score: tests.filter((test) => test(entry)).length }));
  const [best] = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  if (!best) return undefined;
  const { label, value } = best.entry;
  const parts = value.trim().split(/\s+/);
  const hits = parts.map((part) => words.some((word) => wordTest(word)(fold(part))));
  const first = hits.indexOf(true);
  if (first < 0) return { label, before: '', found: parts.join(' '), after: '' };
  const end = [...hits, false].indexOf(false, first);
  const before = parts.slice(0, first).map((part) => `${part} `).join('');
  const after = parts.slice(end).map((part) => ` ${part}`).join('');
  return { label, before: before.length > MAX_BEFORE ? '…' : before, found: parts.slice(first, end).join(' '), after };
}

/** What a search may be the whole of: a device's address or host, and without punctuation its serial or MAC. @param {Partial<Device>} device */
export function identifiersOf({ serial, mac, address, info }) {
  const host = address?.replace(/(:\d+)?(\/.*)?$/, '');
  return {
    addresses: [address, host].flatMap((text) => (text ? fold(text) : [])),
    codes: [serial, info?.serial, mac].flatMap((text) => (text && bare(text)) || []),
  };
}
