import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateRawSync } from 'node:zlib';
import { Leases } from '../web/client/leases.js';
import { frame, settle, start, startLive, status } from './world.js';

const deflate = (message) => new Uint8Array(deflateRawSync(JSON.stringify(message))).buffer;

test('D8: six silent seconds make the state stale, and the client resumes from its cursor', async (t) => {
  const world = await startLive(t);
  const { client, link: first } = world;
  await world.pass(5750);
  assert.equal(client.status, 'live');
  await world.pass(500);
  assert.deepEqual([client.status, first.closed, client.devices().length], ['stale', true, 1]);
  await world.pass(250);
  await world.link.greet();
  assert.deepEqual(world.link.sent[0], { type: 'replay', req: 2, epoch: 'A', seq: 1, compress: true });
  assert.equal(client.status, 'live');
});

test('D8: a stale notice or a delayed heartbeat is not live, until it clears', async (t) => {
  const { client, link } = await startLive(t);
  for (const trouble of [{ notices: [{ code: 'disk', message: 'full', stale: true }] }, { clock: Date.now() - 7000 }]) {
    await link.beat(trouble);
    assert.equal(client.status, 'stale');
    await link.beat({ notices: [{ code: 'clock', message: 'wrong' }] });
    assert.equal(client.status, 'live');
  }
});

test('D8: what piled up while the page slept is no sign of life', async (t) => {
  const { client, link } = await startLive(t);
  const later = Date.now() + 40000;
  performance.now.mock.mockImplementation(() => later);
  await link.say(frame(status(2, 'a', 2)));
  assert.equal(client.status, 'stale');
});

test('an answer that never ends is given up, heartbeats or not', async (t) => {
  const world = await startLive(t);
  const { link } = world;
  await link.say(frame(status(5, 'a', 5)));
  await world.pass(14000, () => link.beat());
  assert.deepEqual([world.client.status, link.closed], ['catching-up', false]);
  await world.pass(2000, () => link.beat());
  assert.equal(link.closed, true);
});

test('the WebSocket serves only until WebRTC connects, and the change leaves no gap', async (t) => {
  const world = await start(t);
  await world.pass(4000);
  const socket = world.link;
  await socket.greet();
  assert.deepEqual([world.client.transport, world.links[0].closed], ['websocket', true]);

  const seen = new Set();
  world.client.on('status', (now) => seen.add(now));
  await world.pass(15000, () => socket.beat());
  await socket.say(frame(status(2, 'a', 2)));
  assert.deepEqual([world.link.transport, socket.closed], ['webrtc', false]);
  await world.link.greet();
  assert.deepEqual([world.client.transport, socket.closed, world.link.sent[0].seq], ['webrtc', true, 2]);
  assert.deepEqual([...seen], ['catching-up', 'live']);
});

test('a gateway that is away is tried ever less often, and never over the WebSocket', async (t) => {
  const world = await startLive(t);
  world.reply = () => { throw new TypeError('no route'); };
  world.link.channel.onclose();
  await world.pass(60000);
  assert.ok(world.links.length > 8 && world.links.length < 25, `${world.links.length} attempts`);
  assert.ok(world.links.every((link) => link.transport === 'webrtc' && link.closed));
});

test('a site behind a hub is never answered for by the hub’s socket', async (t) => {
  const world = await start(t, { url: 'http://hub.test/status/', connectPath: '/v1/sites/north/connect' });
  await world.pass(30000);
  assert.equal(world.requests[0], 'http://hub.test/status/v1/sites/north/connect Bearer secret');
  assert.deepEqual(new Set(world.links.map((link) => link.transport)), new Set(['webrtc']));
});

test('a failed attempt has the server’s code, or no_path once its offer was answered', async (t) => {
  const world = await start(t, { connectPath: '/v1/sites/south/connect' });
  const codes = [];
  world.client.on('status', () => codes.push(world.client.problemCode));
  world.reply = () => Response.json({ error: { code: 'site_unreachable', message: 'away' } }, { status: 503 });
  await world.pass(12500);
  world.reply = () => Response.json({ error: { code: 'unavailable', message: 'away' } }, { status: 503 });
  await world.pass(8000);
  world.reply = () => Response.json({ sdp: 'answer' });
  await world.pass(8000);
  await world.link.greet();
  assert.deepEqual([...new Set(codes)], ['no_path', 'site_unreachable', 'unavailable', '']);
});

test('a refused token is final, unless there is a new one', async (t) => {
  let token = 'first';
  const world = await startLive(t, { token: async () => token });
  token = 'second';
  await world.link.say({ type: 'closing', reason: 'revoked' });
  await world.pass(500);
  await world.link.greet();
  assert.equal(world.client.status, 'live');
  assert.match(world.requests.at(-1), /Bearer second/);

  world.reply = () => Response.json({ error: { message: 'no such token' } }, { status: 401 });
  await world.link.say({ type: 'closing', reason: 'revoked' });
  await world.pass(30000);
  assert.deepEqual([world.client.status, world.client.problem, world.requests.length], ['refused', 'no such token', 3]);
});

test('compressed and plain frames apply in order, and one that inflates too far does not', async (t) => {
  const { client, link } = await startLive(t);
  const applied = [];
  client.on('change', ({ changes }) => applied.push(changes[0].event.seq));
  const done = new Promise((resolve) => client.on('change', () => client.cursor.seq === 5 && resolve()));
  await link.say(deflate(frame(status(2, 'a', 2))), frame(status(3, 'a', 3)),
    deflate({ ...frame(status(4, 'a', 4, 'offline')), padding: 'x'.repeat(65536) }), new ArrayBuffer(9), '{', 'null',
    deflate(frame(status(4, 'a', 4))), frame(status(5, 'a', 5)));
  await done;
  assert.deepEqual(applied, [2, 3, 4, 5]);
  assert.deepEqual(client.counts, { duplicates: 0, late: 0, gaps: 0, malformed: 0 });
});

test('acks follow at once when quiet, and soon when busy', async (t) => {
  const world = await startLive(t);
  const acks = () => world.link.sentOf('ack').map(({ seq }) => seq);
  await world.pass(250);
  await world.link.say(frame(status(2, 'a', 2)), frame(status(3, 'a', 3)), frame(status(4, 'a', 4)));
  assert.deepEqual(acks(), [1, 2]);
  await world.pass(100);
  await world.link.say(frame(...Array.from({ length: 200 }, (_, i) => status(5 + i, 'a', 5 + i))));
  assert.deepEqual(acks(), [1, 2, 4, 204]);
});

test('D7: counts go to the gateway once each', async (t) => {
  const { link } = await startLive(t);
  for (const repeats of [2, 0, 1]) {
    await link.say(...Array(repeats).fill(frame(status(1, 'a', 1))));
    await link.beat();
  }
  assert.deepEqual(link.sentOf('stats').map(({ duplicates }) => duplicates), [2, 1]);
});

test('S4: only the last 5,000 ids are remembered', async (t) => {
  const { client, link } = await startLive(t);
  await link.say(frame(...Array.from({ length: 5000 }, (_, i) => status(2 + i, 'a', 2 + i))));
  await link.say(frame(status(1, 'a', 1), status(2, 'a', 2)));
  assert.deepEqual([client.counts.late, client.counts.duplicates], [1, 1]);
});

test('S16: a command is sent again under its id after a reconnect', async (t) => {
  const world = await startLive(t);
  const result = world.client.command('incident.ack', { device: 'a' });
  const [command] = world.link.sentOf('command');
  await world.link.say({ type: 'closing', reason: 'shutdown', retry: true });
  await world.pass(500);
  await world.link.greet();
  assert.deepEqual(world.link.sentOf('command'), [command]);
  await world.link.say({ type: 'result', id: command.id, ok: true, seq: 9 });
  assert.deepEqual(await result, { id: command.id, ok: true, seq: 9 });
});

test('a command that gets no answer, or cannot be sent, fails with a code', async (t) => {
  const world = await startLive(t);
  const code = async (args) => (await world.client.command('note.save', args)).error.code;
  assert.equal(await code({ text: 'é'.repeat(40000) }), 'invalid');
  const unanswered = code({});
  await world.pass(120000, () => world.link.beat());
  assert.equal(await unanswered, 'timeout');
  const abandoned = code({});
  world.client.close();
  assert.deepEqual([await abandoned, await code({})], ['closed', 'closed']);
});

test('T1: typing is renewed once a second, and a lease ends by itself', async (t) => {
  const world = await startLive(t);
  const { client, link } = world;
  await world.pass(1500, () => client.typing('a'));
  client.typing('a', false);
  client.typing('a', false);
  assert.deepEqual(link.sentOf('typing').map(({ active, n }) => [active, n]), [[true, 1], [true, 2], [false, 3]]);

  const shown = [];
  client.on('typing', () => shown.push(client.typists('a')));
  await link.say({ type: 'leases', clock: Date.now(), leases: [{ room: 'a', actor: 'ana', expires: Date.now() + 3000 }] });
  await world.pass(3000);
  assert.deepEqual(shown, [['ana'], []]);
});

test('T2: leases still show after days with clocks that drift', () => {
  const leases = new Leases();
  const gateway = (now) => Math.round(now * 0.9999);
  const end = 2 * 86400000;
  leases.receive(1, { type: 'welcome', epoch: 'A', clock: 0 }, 0);
  for (let now = 0; now <= end; now += 20000) leases.receive(1, { type: 'heartbeat', clock: gateway(now) }, now);
  leases.receive(1, { type: 'leases', clock: gateway(end), leases: [{ room: 'a', actor: 'ana', expires: gateway(end) + 3000 }] }, end);
  assert.deepEqual(leases.typists('a', end + 2000), ['ana']);
});

test('a page that is left closes its connection, and one that is restored opens another', async (t) => {
  const world = await startLive(t);
  world.page('pagehide');
  await settle();
  await world.pass(20000);
  assert.deepEqual([world.links.length, world.link.closed, world.client.status], [1, true, 'stale']);
  world.page('pageshow');
  await world.pass(1);
  await world.link.greet();
  assert.equal(world.client.status, 'live');
});

test('S17: a device that joins or leaves the unconfirmed set is named as changed, once', async (t) => {
  const { client, link } = await startLive(t);
  const seen = [];
  client.on('change', ({ changes }) => seen.push([changes.map(({ entity, event }) => `${entity} ${event?.seq}`), client.devices()[0].unconfirmed]));
  const change = (version, ids) => ({ type: 'unconfirmed', after: version - 1, version, seq: 1, page: 0, done: true, ...ids });
  await link.say(change(1, { add: ['a', 'not-held'] }), change(2, { remove: ['a'] }), change(3, { add: ['a'] }));
  await link.say(change(4, { remove: ['a'], seq: 2 }), frame(status(2, 'a', 2, 'offline')));
  const noEvent = ['device/a undefined'];
  assert.deepEqual(seen, [[noEvent, true], [noEvent, undefined], [noEvent, true], [['device/a 2'], undefined]]);
  assert.deepEqual([[...client.unconfirmed], client.status], [['not-held'], 'live']);
  await link.say(change(5, { add: ['a'], seq: 2 }));
  assert.deepEqual(client.devices().map(({ state, last_known }) => [state, last_known.state]), [['unknown', 'offline']]);
});

const offerGet = (link) => link.greet({ get: true });
const answer = (id, page, body, rest) => ({ type: 'get_response', id, page, body, status: page === 0 ? 200 : undefined, ...rest });

test('get gathers pages into a Response, and keeps four requests in flight', async (t) => {
  const { client, link } = await start(t);
  await offerGet(link);
  const replies = [1, 2, 3, 4, 5].map((n) => client.get(`/v1/devices/${n}`));
  assert.equal(link.sentOf('get').length, 4);
  await link.say(answer(2, 0, '{"a":', { headers: { 'Content-Type': 'application/json' } }), answer(2, 1, '"é"}', { done: true }));
  const reply = await replies[1];
  assert.deepEqual([reply.status, reply.headers.get('content-type'), await reply.json()], [200, 'application/json', { a: 'é' }]);
  assert.deepEqual(link.sentOf('get_ack'), [{ type: 'get_ack', id: 2, page: 0 }]);
  assert.deepEqual(link.sentOf('get').at(-1), { type: 'get', id: 5, path: '/v1/devices/5' });

  const ends = Promise.all(replies.map((each) => each.then(({ status: code }) => code, ({ message }) => message)));
  await link.say(answer(1, 0, 'half'), answer(1, 0, '{}', { status: 504, done: true }));
  await link.say(answer(3, 0, 'a'), answer(3, 2, 'c', { done: true }), answer(4, 0, '', { status: 7, done: true }));
  await link.say({ type: 'closing', reason: 'shutdown', retry: true });
  assert.deepEqual(await ends, [
    504, 200, 'A part of the answer was lost.', 'The answer has no valid status or headers.', 'The gateway closed the connection: shutdown.',
  ]);
  assert.equal(client.canGet, false);
});

test('get is refused at once by a gateway that does not offer it', async (t) => {
  const { client, link } = await startLive(t);
  await assert.rejects(client.get('/v1/history'), /takes no requests/);
  assert.deepEqual([client.canGet, link.sentOf('get')], [false, []]);
});

test('get is asked again when WebRTC replaces the WebSocket, and is given up in the end', async (t) => {
  const world = await start(t);
  await world.pass(4000);
  const socket = world.link;
  await offerGet(socket);
  const end = assert.rejects(world.client.get('/v1/uptime'), /did not answer/);
  await world.pass(15000, () => socket.beat());
  await offerGet(world.link);
  assert.deepEqual([world.client.transport, world.link.sentOf('get').length], ['webrtc', 1]);
  await world.pass(50000, () => world.link.beat());
  await end;
});

for (const url of ['https://shop.test/status', 'https://shop.test/status/', 'https://shop.test/status/?group=Bar#token=x']) {
  test(`every route stays under the path of ${url}`, async (t) => {
    const { client, requests } = await startLive(t, { url });
    await client.fetch('/v1/history');
    await client.fetch('v1/history');
    assert.deepEqual(requests, ['connect', 'history', 'history'].map((route) => `https://shop.test/status/v1/${route} Bearer secret`));
  });
}

test('S17: a stale notice does not end ahead of the events that followed it', async (t) => {
  const { client, link } = await startLive(t);
  await link.beat({ seq: 1, notices: [{ code: 'store', message: 'held up', stale: true }] });
  await link.beat({ seq: 2 });
  await link.say({ type: 'replay_response', req: 2, after: 1, seq: 1, done: true, events: [] });
  assert.equal(client.status, 'stale');
  await link.say(frame(status(2, 'a', 2, 'offline')));
  await link.beat({ seq: 2 });
  assert.equal(client.status, 'live');
});
