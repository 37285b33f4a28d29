// The search and the filters.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { describeFilters, matcher, ranker } from '../web/logic/filter.js';
import { byPlace, placeFor } from '../web/logic/order.js';
import { fakeClient } from './fakes.js';

const printer = {
  id: 'p1',
  name: 'Café receipts',
  group: 'Straße 4',
  kind: 'printer',
  state: 'offline',
  reasons: ['paper_out'],
  incident: { acks: [{ by: 'Bo' }] },
};

/** Those of the queries that list a device. */
const finding = (queries, device, client = fakeClient()) => queries.filter((query) => matcher(new URLSearchParams(query), client)(device));

test('the search takes words in any order and case, without accents', () => {
  const queries = ['q=PAPER+cafe', 'state=problems&kind=printer', 'group=Straße+4'];
  assert.deepEqual(finding([...queries, 'q=cafe+jam', 'state=online', 'group=Straße'], printer), queries);
});

test('every filter matches in any letter case', () => {
  const queries = ['group=STRASSE+4', 'kind=Printer', 'state=OFFLINE', 'state=Problems'];
  assert.deepEqual(finding(queries, printer), queries);
  assert.deepEqual(finding(['state=Warning'], { id: 'a', state: 'degraded' }), ['state=Warning']);
});

test('the search finds every word that a row shows', () => {
  const client = fakeClient();
  client.entities.set('note/p1', { data: { text: 'Rolls ordered' } });
  for (const [device, words] of [
    [printer, ['offline', 'load a roll', 'Bo is on it', 'has a note']],
    [{ id: 'a', state: 'degraded', reasons: ['paper_low'] }, ['warning']],
    [{ id: 'a', state: 'online', unconfirmed: true }, ['not confirmed']],
    [{ id: 'a', state: 'offline', reasons: ['silent'], expected: true }, ['after hours', 'offline']],
    [{ id: 'a', state: 'maintenance', maintenance: { reason: 'New head' } }, ['in maintenance', 'new head']],
    [{ id: 'a', state: 'unknown', reasons: ['credentials_rejected'] }, ['gateway\'s key']],
  ]) {
    const queries = words.map((word) => `q=${word}`);
    assert.deepEqual(finding(queries, device, client), queries);
  }
});

test('an exact name comes first, even before problems', () => {
  const devices = [['Stall 14 receipts', 'offline'], ['Stall 4 receipts 2', 'degraded'], ['Stall 4 receipts', 'online']];
  const places = devices.map(([name, state], i) => {
    const device = { id: `d${i}`, name, state };
    return { ...placeFor(device), relevance: ranker(' stall 4  RECEIPTS')(device) };
  });
  assert.deepEqual(places.sort(byPlace).map(({ id }) => id), ['d2', 'd1', 'd0']);
});

test('a name that has the very words comes before one that only starts them', () => {
  for (const search of ['stall 4', 'receipts stall 4']) {
    assert.ok(ranker(search)({ id: 'a', name: 'Stall 4 receipts' }) > ranker(search)({ id: 'b', name: 'Stall 40 receipts' }), search);
  }
});

test('every filter is named, as the screen spells it', () => {
  const query = new URLSearchParams('q=roll&state=DEGRADED&group=strasse+4&kind=PRINTER&device=a');
  assert.deepEqual(describeFilters(query, [printer]), ['State: Warning', 'Group: Straße 4', 'Kind: Printer', 'Search: “roll”']);
});
