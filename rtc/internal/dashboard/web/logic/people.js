// Words for people and their rights, and the stalls that can be given to them. No DOM.

import { count } from './text.js';
import { moment } from './time.js';

/**
 * @typedef {object} Person An entry of GET /v1/people.
 * @property {string} name
 * @property {string} role
 * @property {'active' | 'invited' | 'signed_out' | 'ended'} status
 * @property {string[]} [groups]
 * @property {string[]} [sites]
 * @property {string[]} [devices]
 * @property {boolean} [mixed]
 * @property {number} browsers
 * @property {number} keys
 * @property {number} [since]
 * @property {number} [expires]
 * @property {string} [invited_by]
 * @property {{role: string, groups?: string[], by?: string, expires: number}[]} [invitations]
 * @property {string[]} [guests]
 * @property {boolean} [you]
 * @property {boolean} [company] They signed in with a company account.
 * @property {string} source
 * @property {string} [file]
 * @property {string} revision
 */

/** @type {[string, string][]} The first is the default. */
export const ROLES = [
  ['operator', 'Operator: also notes and incidents'],
  ['viewer', 'Viewer: only looks'],
  ['admin', 'Admin: also settings and people'],
];

const MAX_NAMED = 8;
const WILDCARDS = /[*?[\\]/g;

/** "Ana, Bo and 3 more". @param {string[]} names */
export function listed(names) {
  const shown = names.length > MAX_NAMED ? [...names.slice(0, MAX_NAMED - 1), `${names.length - MAX_NAMED + 1} more`] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}

/** The pattern that fits this group and no other. @param {string} name */
export const patternOf = (name) => name.replace(WILDCARDS, '\\$&');

/** @param {string[]} patterns */
export const listedGroups = (patterns) => listed(patterns.map((pattern) => pattern.replace(/\\(.)/g, '$1')));

/** Each group once, however its letters are cased. @param {{group?: string}[]} devices */
export function groupsOf(devices) {
  const byKey = new Map(devices.map(({ group = '' }) => [group.trim().toLowerCase(), group.trim()]));
  byKey.delete('');
  return [...byKey.values()].sort(new Intl.Collator(undefined, { numeric: true }).compare);
}

/** "an admin". @param {string} role */
export const withArticle = (role) => `${/^[aeiou]/.test(role) ? 'an' : 'a'} ${role}`;

/** What they are limited to, or ''. @param {Pick<Person, 'groups' | 'sites'>} person */
export function limitsOf({ groups, sites }) {
  return [groups && listedGroups(groups), sites && `${sites.length === 1 ? 'site' : 'sites'} ${listed(sites)}`].filter(Boolean).join(' at ');
}

/** @param {Person} person @param {number} now */
export function standingOf({ status, browsers, keys, expires, invitations = [] }, now) {
  if (status === 'invited') return `Invited: the link works until ${moment(Math.max(...invitations.map((open) => open.expires)), now)}`;
  if (status === 'signed_out') return 'Signed out';
  if (status === 'ended') return expires && expires <= now ? `Access ended ${dated(expires, now)}` : 'Access ended with their inviter’s';
  return [browsers > 0 && `Signed in on ${count(browsers, 'browser')}`, keys > 0 && `${browsers > 0 ? 'has' : 'Has'} ${keys === 1 ? 'a token' : count(keys, 'token')}`]
    .filter(Boolean).join(', and ');
}

/** As `moment`, but a day of another year says which. @param {number} at @param {number} now */
export function dated(at, now) {
  const date = new Date(at);
  return date.getFullYear() === new Date(now).getFullYear() ? moment(at, now) : date.toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** A URL's path cannot hold "..", or "/" alone. The gateway ignores a space after a name. @param {string} name */
export const pathOf = (name) => `/v1/people/${encodeURIComponent(['.', '..', '/'].includes(name) ? `${name} ` : name)}`;
