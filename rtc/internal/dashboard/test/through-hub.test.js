// Actions that go through a hub.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { acknowledge } from '../web/logic/commands.js';
import { ActionQueue } from '../web/logic/queue.js';
import { mayActOn, whyReadOnly } from '../web/logic/roles.js';
import { plannedAt } from '../web/logic/site-maintenance.js';
import { siteRow } from '../web/logic/sites.js';
import { summarize } from '../web/logic/trade.js';
import { SiteCommands } from '../web/session/site-commands.js';
import { flush, startLive } from './fake-network.js';
import { fakeClient, OK, refused } from './fakes.js';

test('D10: once an outcome is not known, only the site’s own word ends the command', async (t) => {
  const net = await startLive(t);
  const { client, link } = net;
  const answer = (code) => link.deliver({ type: 'result', id: link.sentOf('command').at(-1).id, ...(code ? refused(code) : OK) });

  const neverSent = client.command('incident.ack', {});
  await answer('site_unreachable');
  assert.equal((await neverSent).error.code, 'site_unreachable');

  const doubted = client.command('incident.ack', {});
  for (const code of ['outcome_unknown', 'site_unreachable', '']) {
    await answer(code);
    await net.advance(2000, () => link.heartbeat());
  }
  const { id, ok } = await doubted;
  assert.deepEqual([ok, link.sentOf('command').slice(1).map((sent) => sent.id)], [true, [id, id, id]]);
});

/** A way whose commands end when they are withdrawn, as a client's do. */
function way() {
  const sent = [];
  const command = (name, args, options) => new Promise((answer) => {
    sent.push({ name, args, options, answer });
    options.signal.addEventListener('abort', () => answer(refused('withdrawn')));
  });
  return { sent, command };
}

test('S16: a command whose direct way is lost goes through the hub under its id, and within its own time', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const [direct, hub] = [way(), way()];
  let ways = [direct, hub];
  const commands = new SiteCommands(hub, 'south', () => ways);
  const result = commands.send('note.save', { room: 'a', text: 'x' });
  t.mock.timers.tick(100000);
  for (ways of [[], [hub]]) {
    commands.review();
    await flush();
    assert.equal(hub.sent.length, ways.length);
  }
  const [{ args, options }] = hub.sent;
  assert.deepEqual([args, options.id, options.repeat], [{ room: 'south:a', text: 'x' }, direct.sent[0].options.id, true]);
  assert.equal(direct.sent[0].options.signal.aborted, true);
  t.mock.timers.tick(20000);
  assert.deepEqual([(await result).error.code, options.signal.aborted], ['timeout', true]);
});

test('an incident is the same one in a hub’s copy that has moved its times', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const client = fakeClient();
  const context = { client, actions: new ActionQueue(client, () => {}) };
  client.setStatus('stale');
  client.setDevice({ id: 'a', state: 'offline', incident: { since: 1000 } });
  acknowledge(context, 'a');
  client.setDevice({ id: 'a', state: 'offline', incident: { since: 61000 }, clock_shift: 60000 });
  client.setStatus('live');
  assert.deepEqual(client.sent[0].args, { device: 'a', if_incident: 1000 });
});

test('a hub’s page offers only what the site would take, and says why not', () => {
  const able = { state: 'online', max_role: 'operator', takes_commands: true };
  for (const [site, why] of [
    [able, /^$/],
    [{ ...able, state: 'offline' }, /offline/],
    [{ ...able, max_role: 'viewer' }, /max_role/],
    [{ ...able, takes_commands: false, cannot: ['commands'] }, /too old/],
    [{ ...able, state: 'unknown', reasons: ['duplicate_site'] }, /Two gateways/],
  ]) {
    const client = fakeClient();
    client.welcome.hub = true;
    client.entities.set('site/south', { data: site });
    assert.match(whyReadOnly(client, 'south:a'), why);
    assert.equal(mayActOn(client, 'south:a'), site === able);
  }
});

const REFIT = { by: 'ana@hub', reason: 'Refit', until: Date.now() + 3600000 };

test('a hub’s list names a site’s maintenance, but not in place of a danger', () => {
  const site = { id: 's', site: 's', state: 'online', site_maintenance: REFIT };
  const till = (reasons) => ({ id: 's:a', site: 's', state: 'maintenance', maintenance: { ...REFIT, state: 'offline', reasons } });
  const told = (of, device) => {
    const { standing, what, advice } = siteRow(of, [device], fakeClient(), []);
    return `${standing}: ${what}. ${advice}`;
  };
  assert.match(told(site, till([])), /^maintenance: In maintenance until .+ Started by ana@hub: “Refit”$/);
  assert.match(told({ ...site, state: 'offline', expected: true }, till([])), /^maintenance: Off for maintenance until /);
  assert.match(told(site, till(['tamper_suspected'])), /^offline: .*tamper/i);
});

test('V1: a stop that was not planned leads a hub’s page, and a planned one is never passed over for a better verdict', () => {
  const client = fakeClient();
  client.entities.set('site/a', { data: { site_maintenance: REFIT } });
  const lead = (verdict) => {
    const { row, others } = summarize([{ site: 'a', group: '', verdict: 'no' }, { site: 'b', group: 'Deli', verdict }], true, plannedAt(client));
    return [row.site, others];
  };
  assert.deepEqual([lead('no'), lead('last')], [['b', 1], ['a', 0]]);
});
