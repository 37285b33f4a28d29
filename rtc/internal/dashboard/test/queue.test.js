// The queue of actions, and the actions on a device.

import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { acknowledge, checkNow, endMaintenance, removeDevice, startMaintenance } from '../web/logic/commands.js';
import { ActionQueue } from '../web/logic/queue.js';
import { fakeClient, OK, refused } from './fakes.js';

beforeEach((t) => t.mock.timers.enable({ apis: ['setTimeout'] }));

const failing = (id, since = 1) => ({ id, name: `Till ${id}`, state: 'offline', incident: { since } });
const inMaintenance = (id, by) => ({ id, state: 'maintenance', maintenance: { by, reason: 'New head' } });

/** A page that is not live, with the failing devices a and b. */
function awayPage() {
  const client = fakeClient();
  client.status = 'stale';
  for (const id of 'ab') client.setDevice(failing(id));
  return { client, actions: new ActionQueue(client, () => {}) };
}

const sent = ({ client }) => client.sent.map(({ name, args }) => `${name} ${args.device}`);
const failures = ({ actions }) => actions.failed.map(({ failure }) => failure);

test('D10: every action on every device waits, and is sent once, in order', async () => {
  const page = awayPage();
  for (const id of 'aab') acknowledge(page, id);
  removeDevice(page, 'a');
  checkNow(page, 'b', () => {});
  page.client.setStatus('catching-up');
  assert.deepEqual(sent(page), []);
  for (const status of ['live', 'stale', 'live']) page.client.setStatus(status);
  for (const { answer } of page.client.sent) await answer(OK);
  assert.deepEqual(sent(page), ['incident.ack a', 'incident.ack b', 'device.remove a', 'device.check b']);
  assert.deepEqual([page.actions.pending, page.actions.failed], [[], []]);
});

test('D10: nothing is sent to a hub’s copy, however live', () => {
  const page = awayPage();
  acknowledge(page, 'a');
  page.client.welcome.role = 'viewer';
  page.client.setStatus('live');
  assert.deepEqual([sent(page), page.actions.pending.length], [[], 1]);
});

test('D10: a withdrawn action is never sent, and one that had left is not sent again', () => {
  const page = awayPage();
  for (const id of 'ab') acknowledge(page, id);
  page.actions.remove(page.actions.pending[0]);
  page.client.setStatus('live');
  assert.deepEqual([sent(page), failures(page)], [['incident.ack b'], []]);
  page.actions.remove(page.actions.pending[0]);
  assert.ok(page.client.sent[0].signal.aborted);
  assert.match(failures(page)[0], /had been sent already/);
});

test('D10: an acknowledgement names its incident, and does not take the next one', () => {
  const page = awayPage();
  for (const id of 'ab') acknowledge(page, id);
  page.client.setDevice(failing('a', 2));
  page.client.setStatus('live');
  assert.deepEqual(page.client.sent.map(({ args }) => args), [{ device: 'b', if_incident: 1 }]);
  assert.deepEqual(failures(page), ['Not done. That incident has ended.']);
  assert.match(page.actions.failed[0].label, /^I’m on it: Till a \(offline, since /);
});

test('D10: maintenance that waited neither replaces nor ends a colleague’s', () => {
  const page = awayPage();
  page.client.setDevice(inMaintenance('b', 'ana'));
  startMaintenance(page, 'a', { reason: 'Cleaning', ms: 1 });
  endMaintenance(page, 'b');
  for (const id of 'ab') page.client.setDevice(inMaintenance(id, 'Bo'));
  page.client.setStatus('live');
  assert.deepEqual(sent(page), []);
  assert.deepEqual(failures(page), Array(2).fill('Not done. Bo has started maintenance: “New head”, until someone ends it.'));
});

test('D10: every way in which an action can fail is told, until it is dismissed', async (t) => {
  const answered = (result) => ({ client }) => {
    client.setStatus('live');
    return client.sent[0].answer(result);
  };
  for (const [end, failure] of [
    [() => t.mock.timers.tick(120000), 'Not done. It could not be sent within two minutes.'],
    [({ client }) => client.setStatus('refused'), 'Not done. You were signed out.'],
    [({ client }) => client.setStatus('closed'), 'Not done. The connection was closed.'],
    [answered(refused('forbidden', 'this takes the admin role')), 'Not done. This takes the admin role.'],
    [answered(refused('timeout', 'The gateway did not answer.')), 'It may not have been done. The gateway did not answer.'],
  ]) {
    const page = awayPage();
    removeDevice(page, 'a');
    await end(page);
    t.mock.timers.tick(3600000);
    assert.deepEqual([page.actions.pending, failures(page)], [[], [failure]]);
    page.actions.remove(page.actions.failed[0]);
    assert.deepEqual(failures(page), []);
  }
});

test('D10: an action does not outlast its two minutes because the laptop slept', (t) => {
  const page = awayPage();
  removeDevice(page, 'a');
  const anHourLater = Date.now() + 3600000;
  t.mock.method(Date, 'now', () => anHourLater);
  page.client.setStatus('live');
  assert.deepEqual([sent(page), failures(page)], [[], ['Not done. It could not be sent within two minutes.']]);
});

test('an action beyond the 256 that may wait fails at once', () => {
  const page = awayPage();
  for (let i = 0; i <= 256; i++) removeDevice(page, `d${i}`);
  assert.deepEqual([page.actions.pending.length, page.actions.failed.map(({ label }) => label)], [256, ['Remove: d256']]);
});
