// A hub's page: the census of its sites, the list of all their devices, and how each site is set up.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Census } from '../web/logic/census.js';
import { standingOf } from '../web/logic/devices.js';
import { describeFilters, matcher } from '../web/logic/filter.js';
import { headlineOf } from '../web/logic/health.js';
import { Heights } from '../web/logic/heights.js';
import { byPlace, Order, placeFor } from '../web/logic/order.js';
import { siteRank, siteRow } from '../web/logic/sites.js';
import { shownState } from '../web/logic/words.js';
import { fakeClient, seeded } from './fakes.js';

/** A hub's client, whose `put` changes or removes an entity and tells the listeners. */
function fakeHub() {
  const listeners = { change: [], recovered: [] };
  const hub = { ...fakeClient(), cursor: { epoch: 'A' }, on: (name, listener) => listeners[name].push(listener) };
  hub.put = (entity, data) => {
    const change = { entity, before: hub.entities.get(entity), after: data && { data } };
    if (data) hub.entities.set(entity, change.after);
    else hub.entities.delete(entity);
    for (const listener of listeners.change) listener({ changes: [change], source: 'live' });
  };
  return hub;
}

test('D1: a census that follows any changes equals one that is taken afresh, and keeps the parts of other sites', () => {
  const pick = seeded(3);
  const hub = fakeHub();
  const census = new Census(hub).follow();
  const contents = ({ parts }) => parts.flatMap(({ site, devices }) => [site ?? [], devices].flat().map((one) => JSON.stringify(one))).sort();
  for (let round = 0; round < 1000; round++) {
    const site = `s${pick(4)}`;
    const id = pick(6) ? `${site}:d${pick(4)}` : site;
    const others = census.parts.filter((part) => (part.site ?? part.devices[0]).site !== site);
    hub.unconfirmed[pick(5) ? 'delete' : 'add'](id);
    hub.put(`${id === site ? 'site' : 'device'}/${id}`, pick(4) ? { id, site, state: ['online', 'offline', 'degraded'][pick(3)] } : undefined);
    assert.deepEqual(contents(census), contents(new Census(hub)));
    assert.deepEqual(census.counts, new Census(hub).counts);
    assert.ok(others.every((part) => census.parts.includes(part)));
  }
});

test('devices are filtered by site and by reason, and the filters are named in words', () => {
  const device = { id: 'north:a', site: 'north', state: 'offline', reasons: ['cover_open', 'paper_out'] };
  const passes = (query) => matcher(new URLSearchParams(query))(device);
  assert.deepEqual(['shop=North&reason=PAPER_OUT', 'q=north', 'shop=nor', 'reason=paper_low'].map(passes), [true, true, false, false]);
  assert.deepEqual(describeFilters(new URLSearchParams('shop=NORTH&reason=paper_out'), [device]), ['Site: north', 'Reason: Out of paper']);
});

test('the devices of a lost site come after the problems that can be mended, unless one was in danger', () => {
  const masked = (id, reason) => ({ id, state: 'unknown', last_known: { state: 'offline', reasons: [reason] } });
  const devices = [masked('a', 'paper_out'), masked('b', 'tamper_suspected'), { id: 'c', state: 'unknown' }, { id: 'd', state: 'online' }];
  assert.equal(devices.map(placeFor).sort(byPlace).map(({ id }) => id).join(), 'b,c,a,d');
});

test('many rows or few, a sort gives the order of byPlace', () => {
  const pick = seeded(4);
  const order = new Order();
  const places = new Map();
  for (let round = 0; round < 60; round++) {
    for (let changes = round % 3 ? pick(5) : pick(400); changes > 0; changes--) {
      const id = `d${pick(300)}`;
      places.set(id, { id, site: `shop-${id.slice(2)}`, name: `Till ${'0'.repeat(pick(2))}${pick(12)}`, rank: pick(3), relevance: pick(2) });
      order.place(id, places.get(id));
    }
    order.sort();
    assert.deepEqual(order.places, [...places.values()].sort(byPlace));
  }
});

test('the rows near a view follow from the heights that were seen', () => {
  const places = Array.from({ length: 1000 }, (_, i) => ({ id: `d${i}` }));
  const heights = new Heights();
  heights.update(places, [['d0', 100], ['d1', 18]]);
  assert.deepEqual([1, 2, 1000].map((index) => heights.topOf(index)), [100, 118, 59000]);
  assert.deepEqual([-300, 5900, 1e9].map((top) => heights.near(top, 100, 0.5)), [[0, 1, 2], [99, 100, 101, 102], [997, 998, 999]]);
});

test('a site that has not joined is no trouble, and comes last', () => {
  const hub = fakeHub();
  const waiting = { id: 'new', site: 'new', state: 'unknown', reasons: ['not_joined'], config: { state: 'unmanaged' } };
  hub.put('site/new', waiting);
  hub.put('device/old:a', { id: 'old:a', site: 'old', state: 'online' });
  assert.equal(headlineOf(hub), 'The one device is online');
  assert.equal(siteRow(waiting, [], hub, []).what, 'Not joined yet');
  assert.ok(siteRank(waiting, [], []) > siteRank({ id: 'old', site: 'old', state: 'online' }, [], [{ verdict: 'closed', group: '' }]));
});

test('a site that is off for its maintenance is not after hours, nor is it counted as a device', () => {
  const hub = fakeHub();
  const off = { site: 's', reasons: ['site_unreachable'], expected: true, site_maintenance: { by: 'ana', until: hub.now() + 60_000 } };
  const site = { ...off, id: 's', state: 'offline' };
  const device = { ...off, id: 's:a', state: 'unknown', last_known: { state: 'maintenance' } };
  assert.deepEqual([site, device, { ...device, site_maintenance: undefined }].map(standingOf), ['maintenance', 'maintenance', 'expected']);
  assert.equal(shownState(device), 'Unknown');
  assert.match(siteRow(site, [device], hub, []).what, /^Off for maintenance until/);
  hub.put('site/s', site);
  hub.put('device/s:a', device);
  assert.equal(headlineOf({ ...hub, trade: [{ site: 's', group: '', verdict: 'unknown' }] }), '1 site is not online');
});

test('a site’s row gives its version, its config and what it is too old for', () => {
  const told = (more) => {
    const { place, notice, setup, config } = siteRow({ id: 's', site: 's', state: 'online', version: 'v1.2', ...more }, [], fakeClient(), []);
    return [place, notice, setup, config].filter(Boolean).join(' | ');
  };
  for (const [site, want] of [
    [{ config: { state: 'applied' } }, 'Config applied'],
    [{ config: { state: 'unmanaged' } }, 'Own config'],
    [{ config: { state: 'refused', error: 'till-1 is there already' } }, 'Config refused: till-1 is there already.'],
    [{ config: { state: 'pending' }, state: 'offline' }, 'Config pending: the site gets it when it is back.'],
    [{ config: { state: 'unmanaged' }, cannot: ['config', 'time_travel'] }, 'Its gateway is too old for config from the hub or time travel.'],
  ]) assert.equal(told(site), `0 devices · v1.2 | ${want}`);
});
