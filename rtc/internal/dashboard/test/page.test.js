// The page's logic that needs no DOM.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Census } from '../web/logic/census.js';
import { lastKnownOf, sinceOf, standIns, STANDINGS, countByStanding } from '../web/logic/devices.js';
import { matcher } from '../web/logic/filter.js';
import { headlineOf } from '../web/logic/health.js';
import { announcement } from '../web/logic/news.js';
import { byPlace, Order, placeFor } from '../web/logic/order.js';
import { REASONS } from '../web/logic/reasons.js';
import { explain, headline, onlyGroups } from '../web/logic/words.js';
import { seeded } from './fakes.js';

const entities = new Map([['device/switch', { data: { id: 'switch', name: 'Hall switch' } }], ['device/router', { data: { id: 'router', maintenance: {} } }]]);

/** As much of a client as holds these. */
function holding(devices, sites = []) {
  const entries = (kind, list) => list.map((data) => [`${kind}/${data.id}`, { type: `${kind}.status`, data }]);
  return { entities: new Map([...entries('site', sites), ...entries('device', devices)]), unconfirmed: new Set() };
}

test('a device is explained in plain words, with what to do', () => {
  for (const [device, what, advice] of [
    [{ state: 'offline', reasons: ['paper_out'] }, 'Out of paper', 'Load a roll.'],
    [{ state: 'offline', reasons: ['paper_out'], levels: { black_toner: 9 } }, 'Out of paper', 'Load paper.'],
    [{ state: 'offline', reasons: ['battery_low', 'paper_jam'] }, 'Paper jam, battery low', 'Open it and clear the paper path.'],
    [{ state: 'degraded', reasons: ['belt_slipping', 'constructor'] }, 'Belt slipping, constructor', 'Check the device.'],
    [{ state: 'offline', reasons: ['unreachable'], cause: 'switch' }, 'Not reachable', 'See to Hall switch first: this depends on it.'],
    [{ state: 'offline', cause: 'router' }, 'Offline', 'Depends on router, which is in maintenance.'],
    [{ state: 'offline', reasons: ['silent'], expected: true }, 'Stopped reporting', 'Expected outside opening hours.'],
    [{ state: 'maintenance', maintenance: { reason: 'New head' } }, 'In maintenance', 'New head'],
    [{ state: 'hibernating' }, 'No status yet', ''],
  ]) assert.deepEqual(explain(device, { entities }), { what, advice });
});

const replies = process.env.SITERELAY_TEST_REPLIES;
test('every reason in the device replies has words and advice', { skip: !replies && process.env.CI !== 'true' }, () => {
  const cases = readFileSync(`${replies}/cases.jsonl`, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
  const reasons = new Set(cases.flatMap((one) => one.expect_reasons ?? []));
  assert.ok(reasons.size > 20);
  assert.deepEqual([...reasons].filter((reason) => !REASONS.has(reason)), []);
});

test('the headline calls nothing online that is not', () => {
  const online = { state: 'online' };
  assert.equal(headline(countByStanding([online, online])), 'All 2 devices are online');
  assert.equal(headline(countByStanding([online, { state: 'offline', expected: true }])), 'Nothing needs attention');
  assert.equal(headline(countByStanding([online, { state: 'toString' }])), '1 device needs attention');
});

test('S17: a device that is not confirmed is in no all-clear, and keeps its place', () => {
  for (const state of ['online', 'degraded', 'offline', 'unknown', 'maintenance']) {
    for (const expected of [false, true]) {
      const device = { id: 'a', state, expected, unconfirmed: true };
      assert.match(headline(countByStanding([{ state: 'online' }, device])), /1 (device is )?not confirmed$/);
      assert.equal(explain(device, { entities }).what, 'Not confirmed');
      assert.deepEqual(placeFor(device), placeFor({ id: 'a', state, expected }));
      assert.equal(matcher(new URLSearchParams('state=online'))(device), false);
    }
  }
});

test('nothing excuses an urgent reason, and its age is that of the reading', () => {
  const reasons = ['battery_low', 'case_tampered'];
  for (const device of [
    { state: 'online', reasons, since: 1 },
    { state: 'offline', reasons, since: 1, expected: true, cause: 'switch' },
    { state: 'maintenance', since: 9, maintenance: { state: 'offline', reasons, since: 1 } },
  ]) {
    assert.equal(headline(countByStanding([device])), '1 device needs attention');
    assert.deepEqual([explain(device, { entities }).what, sinceOf(device)], ['Case tampered, battery low', 1]);
  }
});

test('a site that is off for the night is no problem, unless a device of it was in danger', () => {
  const data = { id: 'north', site: 'north', state: 'offline', expected: true };
  const masked = (reason) => ({ id: 'north:a', site: 'north', state: 'unknown', expected: true, last_known: { state: 'offline', reasons: [reason] } });
  const told = (reason) => headline(new Census(holding([masked(reason)], [data])).counts);
  assert.deepEqual(['paper_out', 'tamper_suspected'].map(told), ['Nothing needs attention', '1 device needs attention']);
});

test('nothing of a hub’s mask shows through in what the site last said', () => {
  const masked = { id: 'a', state: 'unknown', reasons: ['site_unreachable'], since: 9, expected: true, last_known: { state: 'offline' } };
  assert.deepEqual(JSON.parse(JSON.stringify(lastKnownOf(masked))), { id: 'a', state: 'offline' });
});

test('a burst tells removals apart from changes', () => {
  const device = { id: 'a', state: 'online' };
  const client = { status: 'live', cursor: { epoch: 'A' }, ...holding([device]) };
  assert.equal(announcement([{ before: device }, { before: device }, { after: device }], client),
    '1 device changed. 2 devices were removed. The one device is online.');
});

test('on a hub, a silent site is one problem', () => {
  const sites = [{ id: 'north', site: 'north', state: 'offline' }, { id: 'south', site: 'south', state: 'online' }];
  const hub = holding(['north:a', 'north:b', 'south:a'].map((id) => ({ id, site: id.split(':')[0], state: 'unknown' })), sites);
  assert.equal(headline(new Census(hub).counts), '1 site and 1 device need attention');
  const finds = (query) => new Census(hub).parts.flatMap(standIns).filter(matcher(new URLSearchParams(query))).map(({ id }) => id);
  assert.deepEqual([finds('kind=printer'), finds('site=south')], [['north'], ['south:a']]);
});

test('D2: whatever changes, the order stands until it is sorted', () => {
  const pick = seeded(1);
  const order = new Order();
  const devices = new Map();
  for (let round = 0; round < 300; round++) {
    const before = [...order.places];
    for (let changes = pick(8); changes > 0; changes--) {
      const id = `d${pick(40)}`;
      if (pick(5) === 0) devices.delete(id);
      else devices.set(id, { id, name: `Till ${pick(12)}`, state: STANDINGS[pick(6)], cause: pick(4) ? '' : 'switch' });
      order.place(id, devices.get(id) && placeFor(devices.get(id)));
    }
    assert.deepEqual(order.places, before);
    order.sort();
    assert.deepEqual(order.places, [...devices.values()].map(placeFor).sort(byPlace));
  }
});

test('D1: one change re-sorts nothing', (t) => {
  const order = new Order();
  for (let i = 0; i < 2000; i++) order.place(`d${i}`, placeFor({ id: `d${i}`, state: 'online' }));
  order.sort();
  order.place('d7', placeFor({ id: 'd7', state: 'online', levels: { battery: 5 } }));
  assert.equal(order.outOfPlace, 0);
  order.place('d7', placeFor({ id: 'd7', state: 'offline' }));
  const comparisons = t.mock.getter(Intl.Collator.prototype, 'compare');
  order.sort();
  assert.equal(comparisons.mock.callCount(), 0);
  assert.equal(order.places[0].id, 'd7');
});

test('S17: the headline gives no all-clear until the page has caught up', () => {
  const client = { ...holding([{ id: 'a', state: 'online' }]), cursor: { epoch: 'A' } };
  assert.deepEqual(['stale', 'catching-up', 'live'].map((status) => headlineOf({ ...client, status })),
    ['Last known: The one device is online', 'Last known: The one device is online', 'The one device is online']);
});

test('a seller’s limit is told in words, and a name that was escaped as it is spelled', () => {
  const told = (...groups) => onlyGroups({ welcome: { groups } });
  assert.equal(told(), '');
  assert.equal(told('Fish \\[east]', 'Why\\?', '5\\*'), 'Showing only Fish [east], Why?, and 5*');
  assert.equal(told('Deli *', 'Stall ?'), 'Showing only groups that begin with “Deli” and groups like “Stall ?”');
});
