// What is said of a config file: how far it has come, and where it would go.

import { isNotJoined } from '../../logic/devices.js';
import { listed } from '../../logic/people.js';
import { count, sentence } from '../../logic/text.js';
import { byName } from '../shops/words.js';
import { matcher, patternsIn } from './patterns.js';

/** @import { Device } from '../../client/siterelay.d.ts' */

/**
 * @typedef {{site: string, state: string, error?: string}} Target
 * @typedef {{name: string, sites: string[], first: string[], revision: string, updated: number, by: string, counts: Record<string, number>}} Summary
 * @typedef {Summary & {text: string | null, targets: Target[]}} Detail `text` is null if it holds a secret.
 */

const MAX_FILE_BYTES = 2 ** 20;

/** In the order of a list, what needs a look first. */
export const STATES = [
  { state: 'refused', label: 'refused', tone: 'bad' },
  { state: 'pending', label: 'pending', tone: 'warning' },
  { state: 'applied', label: 'applied', tone: 'good' },
  { state: 'waiting', label: 'held back', tone: '' },
  { state: 'unmanaged', label: 'unmanaged', tone: '' },
];

/** @param {string} name */
export const pathOf = (name) => `/v1/configs/${encodeURIComponent(name)}`;

/** @param {string[]} patterns */
export const audienceOf = (patterns) => (patterns.includes('*') ? 'All shops' : patterns.join(', '));

/** @param {Target[]} targets */
export function worstFirst(targets) {
  const rank = (/** @type {Target} */ target) => STATES.findIndex(({ state }) => state === target.state);
  return [...targets].sort((a, b) => rank(a) - rank(b) || byName(a.site, b.site));
}

/** Why a shop does not have the file. @param {Target} target @param {Device} [site] */
export function reasonOf({ state, error }, site) {
  if (error) return error;
  if (state === 'pending') return site?.state === 'offline' ? 'It gets the file when it is back.' : '';
  if (state !== 'unmanaged') return '';
  if (site && isNotJoined(site)) return 'It has not joined yet.';
  return site?.cannot?.includes('config') ? 'Its gateway is too old for config from the hub.' : 'It takes no config until someone there runs: siterelay join --manage';
}

/** How the shops of a trial have taken it. @param {Detail} file */
export function trialOf({ first, targets }) {
  const tried = targets.filter(({ site }) => first.includes(site));
  const having = (/** @type {string} */ wanted) => tried.filter(({ state }) => state === wanted).map(({ site }) => site);
  const [applied, refused] = [having('applied'), having('refused')];
  const outcome = `Applied at ${applied.length} of ${count(first.length, 'shop')}.${refused.length > 0 ? ` Refused at ${listed(refused)}.` : ''}`;
  return { outcome, isGood: applied.length === first.length };
}

/**
 * Where a file would go, for the form.
 * @param {Device[]} sites @param {string} text the patterns @param {string} first a number, patterns or ''
 * @returns {{matched: string[], summary: string, trial: string, verb: string}}
 */
export function reachOf(sites, text, first) {
  const patterns = patternsIn(text);
  const fits = matcher(patterns);
  const found = sites.filter(({ id }) => fits(id)).sort((a, b) => byName(a.id, b.id));
  const taking = found.filter(({ config }) => config && config.state !== 'unmanaged').map(({ id }) => id);
  const notJoined = found.filter(isNotJoined).length;
  const unmanaged = found.length - taking.length - notJoined;
  const idle = patterns.filter((pattern) => !found.map(({ id }) => id).some(matcher([pattern])));
  const summary = [
    found.length > 0 ? `Matches ${found.length.toLocaleString('en')} of ${count(sites.length, 'shop')}.` : 'Matches no shop yet. Capitals count.',
    found.length > 0 && idle.length > 0 && `Nothing matches ${listed(idle)}.`,
    notJoined > 0 && `${count(notJoined, 'has', 'have')} not joined yet.`,
    unmanaged > 0 && `${count(unmanaged, 'takes', 'take')} no config from the hub.`,
  ].filter(Boolean).join(' ');
  const reach = { matched: found.map(({ id }) => id), summary: patterns.length > 0 ? summary : '' };
  if (!first) return { ...reach, trial: '', verb: taking.length > 0 ? `Send to ${count(taking.length, 'shop')}` : 'Store the file' };
  const isCount = /^[+-]?\d+$/.test(first);
  const named = taking.filter(matcher(patternsIn(first)));
  const size = isCount ? Math.max(0, Math.min(Number(first), taking.length)) : named.length;
  if (size === 0) return { ...reach, trial: 'That leaves no shop to try it on.', verb: 'Try it' };
  return { ...reach, trial: `First ${isCount ? `${count(size, 'shop')} that the hub picks` : listed(named)}. The others wait until you promote it.`, verb: `Try on ${count(size, 'shop')}` };
}

/** The hub's mistakes, one to a line. The file's name in front of each says nothing beside its text. @param {string[]} messages @param {string} name */
export function mistakesIn(messages, name) {
  const prefix = `${name}:`;
  const plain = (/** @type {string} */ message) => message.slice(prefix.length).replace(/^(\d+)(:\d+)?:/, 'line $1:').trim();
  return messages.map((message) => (message.toLowerCase().startsWith(prefix.toLowerCase()) ? sentence(plain(message)) : message)).join('\n');
}

/** An uploaded file's text. Notepad and PowerShell may save UTF-16. @param {Blob} file */
export async function textOf(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error('This file is larger than 1 MB. Split it into several.');
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.slice(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error('This file is not text in UTF-8. Save it as that, and choose it again.', { cause: error });
  }
}
