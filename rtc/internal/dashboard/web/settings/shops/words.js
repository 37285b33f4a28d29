// What is said of a hub's shops and their join codes.

import { isNotJoined, LABELS, standingOf } from '../../logic/devices.js';
import { configOf } from '../../logic/site-setup.js';
import { count, fold } from '../../logic/text.js';
import { moment } from '../../logic/time.js';

/** @import { Device } from '../../client/siterelay.d.ts' */

/** @typedef {Device & {code_expires?: number}} Shop An entry of GET /v1/sites. */
/** @typedef {{site: string, code: string, expires: number}} Code */

const NAME = /^[A-Za-z0-9][\w-]{0,63}$/;
const TONES = new Map([['online', 'good'], ['degraded', 'warning'], ['offline', 'bad'], ['unknown', 'warning']]);
const ORDER = new Intl.Collator('en', { numeric: true });

/** @param {string} a @param {string} b */
export const byName = (a, b) => ORDER.compare(a, b);

/** @param {string} code */
export const joinLine = (code) => `siterelay join ${code} --manage --max-role operator`;

/** The mistake in a new shop's name, if there is one. @param {string} name */
export function checkName(name) {
  if (name === 'site') return 'A shop cannot be named “site”.';
  if (NAME.test(name)) return undefined;
  const plain = fold(name).replaceAll('\'', '').replace(/[ .,&/()]+/g, '-').replace(/^-+|-+$/g, '');
  return `A name has up to 64 letters from A to Z, digits, - and _, and starts with a letter or digit.${NAME.test(plain) ? ` Try ${plain}.` : ''}`;
}

/** Whether no gateway has its credential. One that has, and is yet to connect, is not joined either. @param {Shop} shop */
export const awaitsCode = (shop) => isNotJoined(shop) && shop.code_expires !== undefined;

/** @param {Shop} shop @param {number} now @returns {{label: string, tone: string}} */
export function badgeOf(shop, now) {
  if (awaitsCode(shop) && Number(shop.code_expires) <= now) return { label: 'Code expired', tone: 'warning' };
  if (isNotJoined(shop)) return { label: 'Not joined', tone: '' };
  const standing = standingOf(shop);
  return { label: LABELS[standing], tone: TONES.get(standing) ?? '' };
}

/** Empty if it has no unused code. @param {Shop} shop @param {number} now */
export function codeNote(shop, now) {
  const { code_expires: expires } = shop;
  if (expires === undefined) return '';
  const code = isNotJoined(shop) ? 'Its code' : 'The code for a new gateway';
  return `${code} ${expires > now ? 'works until' : 'expired at'} ${moment(expires, now)}`;
}

/** @param {Shop} shop */
export const configNote = (shop) => (isNotJoined(shop) ? '' : configOf(shop) || (shop.config && shop.config.state !== 'unmanaged' ? `Config ${shop.config.state}` : ''));

/** The line under its name. @param {Shop} shop @param {number} now */
export function noteOf(shop, now) {
  if (isNotJoined(shop)) return codeNote(shop, now) || 'Its code is used, and its gateway has not connected yet';
  return [shop.version, configNote(shop), codeNote(shop, now)].filter(Boolean).join(' · ');
}

/** "3 shops · 1 not joined". @param {Shop[]} shops @param {number} found how many of them a search leaves */
export function tallyOf(shops, found) {
  if (found < shops.length) return found === 0 ? 'No shop matches that search.' : `${found.toLocaleString('en')} of ${count(shops.length, 'shop')}`;
  const waiting = shops.filter(isNotJoined).length;
  return count(shops.length, 'shop') + (waiting > 0 ? ` · ${count(waiting, 'not joined', 'not joined')}` : '');
}

/** The columns of `sites add --sheet`, and the line to run. No name or code holds a comma, or starts like a formula. @param {Code[]} codes */
export function csvOf(codes) {
  const rows = codes.map(({ site, code, expires }) => [site, code, new Date(expires).toISOString().replace(/\.\d+/, ''), joinLine(code)]);
  return [['site', 'code', 'expires', 'command'], ...rows].map((row) => `${row.join(',')}\r\n`).join('');
}
