// A site opened from a hub, with both connections under the test's control.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { headlineOf, warningOf } from '../web/logic/health.js';
import { CLOCK_TOLERANCE_MS } from '../web/session/hub-copy.js';
import { RemoteSite } from '../web/session/remote.js';

const IDS = ['a', 'b', 'c'];

/** One connection, whose server's clock is `skew` ahead. */
class Connection {
  status = 'connecting';
  transport = null;
  problem = '';
  problemCode = '';
  currentAt = 0;
  notices = [];
  trade = null;
  entities = new Map();
  unconfirmed = new Set();
  cursor = { epoch: '', seq: 0 };
  welcome = { actor: 'ana', role: 'operator' };
  #listeners = [];

  constructor(skew) { this.skew = skew; }

  now() { return Date.now() + this.skew; }

  on(name, listener) { this.#listeners.push([name, listener]); }

  close() { this.set('closed'); }

  set(status, problem = '', problemCode = '') {
    Object.assign(this, { status, problem, problemCode, transport: status === 'live' ? 'webrtc' : null });
    if (status === 'live') Object.assign(this, { currentAt: this.now(), cursor: { epoch: 'A', seq: 1 } });
    this.#emit('status', status);
  }

  setTrade(...rows) {
    this.trade = rows;
    this.#emit('trade', rows);
  }

  /** No data is a removal. `at` is true time. */
  put(entity, data, at = Date.now()) {
    const event = { type: `${entity.split('/')[0]}.status`, entity, at: at + this.skew, data };
    const change = { entity, before: this.entities.get(entity), after: data && event, event };
    if (data) this.entities.set(entity, event);
    else this.entities.delete(entity);
    this.currentAt = this.now();
    this.#emit('change', { changes: [change], source: 'live' });
  }

  #emit(name, detail) {
    for (const [wanted, listener] of this.#listeners) if (wanted === name) listener(detail);
  }
}

function openSite(t, skew = 0) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 1e12 });
  const hub = new Connection(0);
  const dialled = [];
  const site = new RemoteSite(hub, 'south', 'token', () => {
    dialled.push(new Connection(skew));
    return dialled.at(-1);
  });
  const setSite = (state, more) => hub.put('site/south', { id: 'south', site: 'south', state, since: Date.now(), ...more });
  setSite('online');
  hub.set('live');
  return { hub, site, dialled, setSite };
}

for (let seed = 1; seed <= 40; seed++) {
  test(`D9: what is shown never goes back, and a dead site is never live (seed ${seed})`, (t) => {
    let state = seed * 7919;
    const pick = (n) => (state = (state * 48271) % 2147483647) % n;
    const skew = [0, 4000, -4000, 3 * 3600000, -3 * 3600000][pick(5)];
    // A hub leaves the times of a clock that is nearly right as they are.
    const uncorrected = Math.abs(skew) < CLOCK_TOLERANCE_MS ? skew : 0;
    const { hub, site, dialled: [direct] } = openSite(t, skew);
    // The site's log, and how much of it each connection has had. A device's reason is its place in the log.
    const log = [];
    const had = { hub: 0, direct: 0 };
    const catchUp = (name, client, prefix, upTo) => {
      for (; had[name] < upTo; had[name]++) {
        const { id, at } = log[had[name]];
        client.put(`device/${prefix}${id}`, { id: prefix + id, state: 'offline', reasons: [String(had[name])] }, client === hub ? at + uncorrected : at);
      }
    };
    let alive = true;
    let knownDead = false;
    let newest = -1;
    const steps = [
      () => alive && log.push({ id: IDS[pick(3)], at: Date.now() }),
      () => alive && log.push({ id: IDS[pick(3)], at: Date.now() }),
      () => hub.status === 'live' && catchUp('hub', hub, 'south:', Math.min(log.length, had.hub + 1 + pick(3))),
      () => hub.set(pick(3) ? 'live' : 'stale'),
      () => direct.set('stale', 'The connection closed.'),
      () => {
        if (!alive) return;
        catchUp('direct', direct, '', log.length);
        direct.set('live');
        knownDead = false;
      },
      () => {
        knownDead ||= direct.status === 'live';
        alive = false;
        direct.set('stale', 'The connection closed.');
      },
      () => {
        alive = true;
        knownDead = false;
      },
    ];
    for (let step = 0; step < 150; step++) {
      t.mock.timers.tick(1 + pick(4000));
      steps[pick(steps.length)]();
      if (direct.status === 'live') catchUp('direct', direct, '', log.length);
      const shown = Math.max(-1, ...site.devices().map(({ reasons }) => Number(reasons[0])));
      assert.ok(shown >= newest, `step ${step}: went back from ${newest} to ${shown}`);
      assert.equal(shown, Math.max(had.hub, had.direct) - 1, `step ${step}: something newer is known`);
      assert.ok(!(knownDead && site.status === 'live'), `step ${step}: live`);
      newest = shown;
    }
  });
}

test('D9: a removal that the hub has not heard of is not undone, and one that only the hub has heard of is shown', (t) => {
  const { hub, site, dialled: [direct] } = openSite(t);
  for (const id of ['a', 'b']) {
    hub.put(`device/south:${id}`, { id: `south:${id}`, state: 'online' });
    direct.put(`device/${id}`, { id, state: 'online' });
  }
  direct.set('live');
  t.mock.timers.tick(1000);
  direct.put('device/a');
  direct.set('stale');
  assert.deepEqual([...site.entities.keys()], ['device/b']);
  t.mock.timers.tick(1000);
  hub.put('device/south:a');
  hub.put('device/south:b');
  assert.deepEqual(site.devices(), []);
});

test('D9: an older event does not pass for the newer because the site’s clock is a little fast', (t) => {
  const { hub, site, dialled: [direct] } = openSite(t, 4000);
  hub.put('device/south:a', { id: 'south:a', state: 'online' }, Date.now() + 4000);
  t.mock.timers.tick(1000);
  direct.set('live');
  direct.put('device/a', { id: 'a', state: 'offline' });
  direct.set('stale');
  assert.deepEqual([site.status, site.devices()[0].state], ['stale', 'offline']);
});

test('D9: a failure’s code, not its words, tells a dead gateway from a blocked path', (t) => {
  const { site, dialled: [direct] } = openSite(t);
  const after = (problem, code) => {
    direct.set('connecting', problem, code);
    t.mock.timers.tick(5000);
    return site.status;
  };
  assert.equal(after('its gateway does not answer', 'unavailable'), 'live');
  assert.equal(after('Away.', 'site_unreachable'), 'stale');
  assert.equal(after('No path.', 'unavailable'), 'stale');
  assert.equal(after('Blocked.', 'no_path'), 'live');
});

test('a site that the hub has only just met says so in one clean sentence', (t) => {
  const { site, setSite } = openSite(t);
  setSite('unknown');
  assert.deepEqual([site.status, site.cause], ['stale', 'The hub has no current state of this site yet.']);
});

test('a refused connection is tried again while the hub lists the site, and not after the page has closed', (t) => {
  const { hub, site, dialled, setSite } = openSite(t);
  hub.put('site/south');
  t.mock.timers.tick(60000);
  assert.deepEqual([site.missing, dialled.map(({ status }) => status)], [true, ['closed']]);
  setSite('online');
  t.mock.timers.tick(60000);
  dialled[1].set('refused');
  t.mock.timers.tick(60000);
  site.close();
  t.mock.timers.tick(60000);
  assert.equal(dialled.length, 3);
});

test('the page’s clock tolerance is the hub’s', () => {
  const folder = new URL('../../../../relay/hub/', import.meta.url);
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.go'));
  const source = names.map((name) => readFileSync(new URL(name, folder), 'utf8')).join('\n');
  assert.equal(CLOCK_TOLERANCE_MS, Number(/\b[cC]lockTolerance\w* += (\d+)/.exec(source)?.[1]));
});

const verdictRow = (site, verdict, ...because) => ({ site, group: '', verdict, because });
const verdictsOf = (site) => site.trade.map(({ verdict, because }) => [verdict, ...because].join(' ')).join();

test('V1: a site’s verdict is its own, or the hub’s, and unknown while neither is current', (t) => {
  const { hub, site, dialled: [direct], setSite } = openSite(t);
  hub.setTrade(verdictRow('north', 'no', 'north:a'), verdictRow('south', 'last', 'south:a'));
  assert.equal(verdictsOf(site), 'last a');
  direct.set('live');
  direct.setTrade(verdictRow('south', 'yes'));
  assert.equal(verdictsOf(site), 'yes');
  direct.set('stale');
  assert.equal(verdictsOf(site), 'unknown');
  setSite('offline', { expected: true });
  assert.equal(verdictsOf(site), 'unknown');
  hub.setTrade(verdictRow('south', 'closed'));
  assert.equal(verdictsOf(site), 'closed');
});

test('V1: a gateway that sends no verdicts has the hub’s, while the hub agrees on its terminals', (t) => {
  const { hub, site, dialled: [direct] } = openSite(t);
  const terminal = (id, state) => ({ id, kind: 'terminal', state });
  hub.put('device/south:a', terminal('south:a', 'online'));
  hub.setTrade(verdictRow('south', 'yes'));
  direct.put('device/a', terminal('a', 'online'));
  direct.set('live');
  assert.equal(verdictsOf(site), 'yes');
  direct.put('device/a', terminal('a', 'offline'));
  assert.equal(verdictsOf(site), 'unknown');
  hub.setTrade(verdictRow('south', 'no', 'south:a'));
  hub.put('device/south:a', terminal('south:a', 'offline'));
  assert.equal(verdictsOf(site), 'no a');
});

test('a site that has not joined says what it waits for, and is dialled once it has', (t) => {
  const { hub, site, dialled, setSite } = openSite(t);
  setSite('unknown', { reasons: ['not_joined'], detail: 'Its code is unused.' });
  assert.deepEqual([headlineOf(site), warningOf(site), site.path, dialled[0].status], ['Not joined yet', 'Its code is unused.', '', 'closed']);
  hub.set('stale');
  assert.match(warningOf(site), /^The hub cannot be reached/);
  hub.set('live');
  setSite('online');
  t.mock.timers.tick(10000);
  assert.deepEqual(dialled.map(({ status }) => status), ['closed', 'connecting']);
});
