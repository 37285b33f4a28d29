// How a hub's site is set up: whether it has joined, whether it has taken its config, and what its gateway is too old for.

import { isNotJoined } from './devices.js';
import { sentence, spaced } from './text.js';

/** @import { Device } from '../client/siterelay.d.ts' */

/** Each has a count above the list, and is a value of the URL's `setup`. @type {{name: string, label: string, has: (site: Device) => boolean}[]} */
export const SETUPS = [
  { name: 'refused', label: 'Config refused', has: ({ config }) => config?.state === 'refused' },
  { name: 'pending', label: 'Config pending', has: (site) => site.config?.state === 'pending' && !isNotJoined(site) },
  { name: 'old', label: 'To upgrade', has: ({ cannot }) => Boolean(cannot?.length) },
  { name: 'not_joined', label: 'Not joined', has: isNotJoined },
];

/** @param {string} name @returns {(site: Device) => boolean} */
export const setupFilter = (name) => SETUPS.find((setup) => setup.name === name)?.has ?? (() => true);

/** @type {ReadonlyMap<string, string>} */
const ABILITIES = new Map([
  ['commands', 'actions through the hub'],
  ['config', 'config from the hub'],
  ['groups', 'sign-ins limited to groups'],
  ['site_maintenance', 'maintenance of the whole site'],
]);

const ANY_OF = new Intl.ListFormat('en', { type: 'disjunction' });

/** What is worth a line of the site's row. A refusal is trouble, and `refusalOf` gives it. @param {Device} site */
export function setupOf(site) {
  if (isNotJoined(site)) return '';
  const { config, cannot = [] } = site;
  const abilities = cannot.map((name) => ABILITIES.get(name) ?? spaced(name));
  const why = config?.error || (site.state === 'online' ? '' : 'the site gets it when it is back');
  return [
    config?.state === 'pending' && sentence(`Config pending${why && `: ${why}`}`),
    abilities.length > 0 && `Its gateway is too old for ${ANY_OF.format(abilities)}.`,
  ].filter(Boolean).join(' ');
}

/** @param {Device} site */
export const refusalOf = ({ config }) => (config?.state === 'refused' ? sentence(['Config refused', config.error].filter(Boolean).join(': ')) : '');

/** The state of its config in two words, where no line says more. @param {Device} site */
export function configOf(site) {
  if (isNotJoined(site) || site.cannot?.includes('config')) return '';
  return { applied: 'Config applied', unmanaged: 'Own config', pending: '', refused: '' }[site.config?.state ?? 'pending'] ?? '';
}
