// What a sheet would do, by outcome: mistakes and removals first, since those need the closest look.

import { make } from '../../base/dom.js';
import { count, sentence } from '../../logic/text.js';
import { KEYS, optionLabel } from '../devices/words.js';
import { longList } from '../long-list.js';
import { part } from '../parts.js';

/**
 * @typedef {{key: string, from?: string, to: string}} Change
 * @typedef {object} Row A row of the sheet, or a device that it lacks.
 * @property {string} result
 * @property {number} line 0 for a device that the sheet lacks.
 * @property {string} [sheet]
 * @property {string} [id]
 * @property {string} [name]
 * @property {string} [group]
 * @property {string} [url]
 * @property {string} [note]
 * @property {Change[]} [changes]
 * @typedef {{name: string, why: string}} Omission
 * @typedef {{revision: string, rows: Row[], columns_passed_over: Omission[], sheets_passed_over: Omission[]}} Preview
 */

const PARTS = [
  { results: ['not placed'], title: 'Cannot be used', tally: 'with a mistake', tone: 'bad', text: 'These rows are left out. Mend them in the sheet, and upload it again.' },
  { results: ['removed'], title: 'Will be removed', tally: 'to remove', tone: 'warning' },
  { results: ['updated'], title: 'Will be changed', tally: 'to change', tone: 'info' },
  { results: ['added'], title: 'Will be added', tally: 'to add', tone: 'good' },
  { results: ['fixed', 'kept', 'passed over'], title: 'Skipped', tally: 'skipped' },
  { results: ['unchanged'], title: 'Already as in the sheet', tally: 'unchanged', folded: true },
];

/** @param {Preview} preview */
export const changesIn = ({ rows }) => rows.filter(({ result }) => ['added', 'updated', 'removed'].includes(result)).length;

/** @param {Preview} preview @param {Node | string} buttons */
export function drawPreview(preview, buttons) {
  const parts = PARTS
    .map((kind) => ({ ...kind, rows: preview.rows.filter(({ result }) => kind.results.includes(result)) }))
    .filter(({ rows }) => rows.length > 0);
  const tally = parts.map(({ rows, tally: words, tone = '' }) => make('li', `badge ${tone}`, count(rows.length, words, words)));
  const outcome = changesIn(preview) > 0 ? 'Nothing is saved yet. This is what the sheet would do.' : 'This sheet changes nothing.';
  const omissions = [
    ...preview.sheets_passed_over.map(({ name, why }) => `The tab “${name}” is not read: ${why}.`),
    ...preview.columns_passed_over.map(({ name, why }) => `The column “${name}” is not kept: ${why}.`),
  ];
  return [
    make('div', 'card summary', make('p', { class: 'outcome', role: 'status' }, outcome), make('ul', 'tally', ...tally),
      omissions.length > 0 ? make('ul', 'quiet', ...omissions.map((text) => make('li', '', text))) : '', buttons),
    ...parts.map(({ title, text = '', folded, rows }) => (folded
      ? make('details', 'more', make('summary', '', title), longList(rows, drawRow))
      : part(title, text, longList(rows, drawRow)))),
  ];
}

/** @param {Row} row */
function drawRow({ result, line, sheet, id, name, group, url, note, changes = [] }) {
  const where = line > 0 ? [sheet, `Row ${line}`].filter(Boolean).join(', ') : '';
  const title = name || id;
  const place = [group, ['updated', 'fixed'].includes(result) ? '' : url].filter(Boolean).join(' · ');
  // A new device's row shows these already.
  const shown = changes.filter(({ key }) => result !== 'added' || !['name', 'group', 'url'].includes(key));
  return make('li', '', make('div', 'entry',
    make('div', 'what',
      make('strong', '', title || where),
      place && make('span', 'quiet', place),
      result === 'updated' ? changedValues(shown) : newValues(shown, result === 'fixed' ? 'The sheet has ' : ''),
      note ? make('span', result === 'not placed' ? 'error' : 'quiet', sentence(note)) : ''),
    title && where ? make('span', 'quiet where', where) : ''));
}

/** @param {string} key */
const labelOf = (key) => (key.startsWith('fields.') ? key.slice('fields.'.length) : KEYS[key] ?? optionLabel(key.replace('options.', '')));

/** @param {Change[]} changes @param {string} lead */
function newValues(changes, lead) {
  if (changes.length === 0) return '';
  return make('span', 'quiet', lead, changes.map(({ key, to }) => `${labelOf(key)}: ${to || 'none'}`).join(' · '));
}

/** @param {Change[]} changes */
function changedValues(changes) {
  return make('dl', 'changes', ...changes.flatMap(({ key, from, to }) => [
    make('dt', '', labelOf(key)),
    make('dd', '', from ? make('del', '', from) : make('span', 'quiet', 'none'), make('span', 'unseen', ' becomes'), make('span', { 'aria-hidden': 'true' }, ' → '),
      to ? make('ins', '', to) : make('span', 'quiet', 'none')),
  ]));
}
