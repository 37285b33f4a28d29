// A device's model, serial, address and own fields: in the panel, the search and the timeline.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { factsOf } from '../web/logic/details.js';
import { linesOf } from '../web/logic/event-lines.js';
import { ranker, searcher, whyFound } from '../web/logic/filter.js';
import { fakeClient } from './fakes.js';

const printer = {
  id: 'p',
  name: 'Bar receipts',
  state: 'offline',
  model: 'Epson TM-m30III',
  serial: 'X9LP-100045',
  driver: 'escpos',
  address: '192.0.2.41:9100',
  mac: '00:26:ab:12:34:56',
  fields: { Aisle: '7', Notes: 'Ask the manager for the key.\nIt is in the Café cupboard' },
};

const why = (search, device = printer) => {
  const match = whyFound(search, device, fakeClient());
  return match && `${match.label}: ${match.before}[${match.found}]${match.after}`;
};

test('the search finds a device by a detail, and says by which', () => {
  for (const [search, reason] of Object.entries({
    'M30': 'Model: Epson [TM-m30III]',
    'bar x9lp100045': 'Serial: [X9LP-100045]',
    '192.0.2.41': 'Address: [192.0.2.41:9100]',
    '00-26-AB-12-34-56': 'MAC: [00:26:ab:12:34:56]',
    '0026.ab12.3456': 'MAC: [00:26:ab:12:34:56]',
    'bar 7': 'Aisle: [7]',
    'cupboard cafe': 'Notes: …[Café cupboard]',
    'receipts': undefined,
  })) {
    assert.ok(searcher(search, fakeClient())(printer), search);
    assert.equal(why(search), reason);
  }
  assert.equal(why('z77', { ...printer, info: { serial: 'Z77' } }), 'Serial: [Z77]');
});

test('a short word or an IP address is not found by chance', () => {
  for (const search of ['bar 4', '10.0.0.45', 'notes']) assert.ok(!searcher(search, fakeClient())(printer), search);
});

test('a whole host comes before one that starts with it', () => {
  assert.ok(ranker('192.0.2.41')(printer) > ranker('192.0.2.4')(printer));
});

test('what the device reports wins, and the config shows only where it differs', () => {
  const facts = (info) => factsOf({ ...printer, info }).slice(0, 2).map(({ value, listed }) => [value, listed]);
  assert.deepEqual(facts({}), [['Epson TM-m30III', undefined], ['X9LP-100045', undefined]]);
  assert.deepEqual(facts({ model: 'TM-m30III', serial: 'x9lp100045' }), [['TM-m30III', undefined], ['x9lp100045', undefined]]);
  assert.deepEqual(facts({ model: 'TM-T20', serial: 'B' }), [['TM-T20', 'Epson TM-m30III'], ['B', 'X9LP-100045']]);
});

test('a replacement has its line, with or without the event before', () => {
  const before = { type: 'device.status', version: 2, at: 5, data: { ...printer, since: 5 } };
  const event = { ...before, version: 3, at: 9, replaced: { old_serial: 'A', new_serial: 'B' } };
  assert.deepEqual(linesOf(event, before), [{ text: 'Replaced: serial A by B' }]);
  assert.deepEqual(linesOf(event, undefined).at(-1), { text: 'Replaced: serial A by B' });
  assert.deepEqual(linesOf({ ...before, version: 3, data: { ...before.data, model: 'Other' } }, before), []);
});
