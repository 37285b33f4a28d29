import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateRawSync } from 'node:zlib';
import { Leases } from '../web/client/leases.js';
import { frame, flush, start, startLive, status } from './fake-network.js';

const deflate = (message) => new Uint8Array(deflateRawSync(JSON.stringify(message))).buffer;

test('D8: six silent seconds make the state stale, and the client resumes from its cursor', async (t) => {
  const net = await startLive(t);
  const { client, link: first } = net;
  await net.advance(5750);
  assert.equal(client.status, 'live');
  await net.advance(500);
  assert.deepEqual([client.status, first.closed, client.devices().length], ['stale', true, 1]);
  await net.advance(250);
  await net.link.welcome();
  assert.deepEqual(net.link.sent[0], { type: 'replay', req: 2, epoch: 'A', seq: 1, compress: true });
  assert.equal(client.status, 'live');
});

test('D8: a stale notice or a delayed heartbeat is not live, until it clears', async (t) => {
  const { client, link } = await startLive(t);
  for (const trouble of [{ notices: [{ code: 'disk', message: 'full', stale: true }] }, { clock: Date.now() - 7000 }]) {
    await link.heartbeat(trouble);
    assert.equal(client.status, 'stale');
    await link.heartbeat({ notices: [{ code: 'clock', message: 'wrong' }] });
    assert.equal(client.status, 'live');
  }
});

test('D8: what piled up while the page slept is no sign of life', async (t) => {
  const { client, link } = await startLive(t);
  const later = Date.now() + 40000;
  performance.now.mock.mockImplementation(() => later);
  await link.deliver(frame(status(2, 'a', 2)));
  assert.equal(client.status, 'stale');
});

test('an answer that never ends is given up, heartbeats or not', async (t) => {
  const net = await startLive(t);
  const { link } = net;
  await link.deliver(frame(status(5, 'a', 5)));
  await net.advance(14000, () => link.heartbeat());
  assert.deepEqual([net.client.status, link.closed], ['catching-up', false]);
  await net.advance(2000, () => link.heartbeat());
  assert.equal(link.closed, true);
});

test('the WebSocket serves only until WebRTC connects, and the change leaves no gap', async (t) => {
  const net = await start(t);
  await net.advance(4000);
  const socket = net.link;
  await socket.welcome();
  assert.deepEqual([net.client.transport, net.links[0].closed], ['websocket', true]);

  const seen = new Set();
  net.client.on('status', (now) => seen.add(now));
  await net.advance(15000, () => socket.heartbeat());
  await socket.deliver(frame(status(2, 'a', 2)));
  assert.deepEqual([net.link.transport, socket.closed], ['webrtc', false]);
  await net.link.welcome();
  assert.deepEqual([net.client.transport, socket.closed, net.link.sent[0].seq], ['webrtc', true, 2]);
  assert.deepEqual([...seen], ['catching-up', 'live']);
});

test('a gateway that is away is tried ever less often, and never over the WebSocket', async (t) => {
  const net = await startLive(t);
  net.reply = () => { throw new TypeError('no route'); };
  net.link.channel.onclose();
  await net.advance(60000);
  assert.ok(net.links.length > 8 && net.links.length < 25, `${net.links.length} attempts`);
  assert.ok(net.links.every((link) => link.transport === 'webrtc' && link.closed));
});

test('a site behind a hub is never answered for by the hub’s socket', async (t) => {
  const net = await start(t, { url: 'http://hub.test/status/', connectPath: '/v1/sites/north/connect' });
  await net.advance(30000);
  assert.equal(net.requests[0], 'http://hub.test/status/v1/sites/north/connect Bearer secret');
  assert.deepEqual(new Set(net.links.map((link) => link.transport)), new Set(['webrtc']));
});

test('a failed attempt has the server’s code, or no_path once its offer was answered', async (t) => {
  const net = await start(t, { connectPath: '/v1/sites/south/connect' });
  const codes = [];
  net.client.on('status', () => codes.push(net.client.problemCode));
  net.reply = () => Response.json({ error: { code: 'site_unreachable', message: 'away' } }, { status: 503 });
  await net.advance(12500);
  net.reply = () => Response.json({ error: { code: 'unavailable', message: 'away' } }, { status: 503 });
  await net.advance(8000);
  net.reply = () => Response.json({ sdp: 'answer' });
  await net.advance(8000);
  await net.link.welcome();
  assert.deepEqual([...new Set(codes)], ['no_path', 'site_unreachable', 'unavailable', '']);
});

test('a refused token is final, unless there is a new one', async (t) => {
  let token = 'first';
  const net = await startLive(t, { token: async () => token });
  token = 'second';
  await net.link.deliver({ type: 'closing', reason: 'revoked' });
  await net.advance(500);
  await net.link.welcome();
  assert.equal(net.client.status, 'live');
  assert.match(net.requests.at(-1), /Bearer second/);

  net.reply = () => Response.json({ error: { message: 'no such token' } }, { status: 401 });
  await net.link.deliver({ type: 'closing', reason: 'revoked' });
  await net.advance(30000);
  assert.deepEqual([net.client.status, net.client.problem, net.requests.length], ['refused', 'no such token', 3]);
});

test('compressed and plain frames apply in order, and one that inflates too far does not', async (t) => {
  const { client, link } = await startLive(t);
  const applied = [];
  client.on('change', ({ changes }) => applied.push(changes[0].event.seq));
  const done = new Promise((resolve) => client.on('change', () => client.cursor.seq === 5 && resolve()));
  await link.deliver(deflate(frame(status(2, 'a', 2))), frame(status(3, 'a', 3)),
    deflate({ ...frame(status(4, 'a', 4, 'offline')), padding: 'x'.repeat(65536) }), new ArrayBuffer(9), '{', 'null',
    deflate(frame(status(4, 'a', 4))), frame(status(5, 'a', 5)));
  await done;
  assert.deepEqual(applied, [2, 3, 4, 5]);
  assert.deepEqual(client.counts, { duplicates: 0, late: 0, gaps: 0, malformed: 0 });
});

test('acks follow at once when quiet, and soon when busy', async (t) => {
  const net = await startLive(t);
  const acks = () => net.link.sentOf('ack').map(({ seq }) => seq);
  await net.advance(250);
  await net.link.deliver(frame(status(2, 'a', 2)), frame(status(3, 'a', 3)), frame(status(4, 'a', 4)));
  assert.deepEqual(acks(), [1, 2]);
  await net.advance(100);
  await net.link.deliver(frame(...Array.from({ length: 200 }, (_, i) => status(5 + i, 'a', 5 + i))));
  assert.deepEqual(acks(), [1, 2, 4, 204]);
});

test('D7: counts go to the gateway once each', async (t) => {
  const { link } = await startLive(t);
  for (const repeats of [2, 0, 1]) {
    await link.deliver(...Array(repeats).fill(frame(status(1, 'a', 1))));
    await link.heartbeat();
  }
  assert.deepEqual(link.sentOf('stats').map(({ duplicates }) => duplicates), [2, 1]);
});

test('S4: only the last 5,000 ids are remembered', async (t) => {
  const { client, link } = await startLive(t);
  await link.deliver(frame(...Array.from({ length: 5000 }, (_, i) => status(2 + i, 'a', 2 + i))));
  await link.deliver(frame(status(1, 'a', 1), status(2, 'a', 2)));
  assert.deepEqual([client.counts.late, client.counts.duplicates], [1, 1]);
});

test('S16: a command is sent again under its id after a reconnect', async (t) => {
  const net = await startLive(t);
  const result = net.client.command('incident.ack', { device: 'a' });
  const [command] = net.link.sentOf('command');
  await net.link.deliver({ type: 'closing', reason: 'shutdown', retry: true });
  await net.advance(500);
  await net.link.welcome();
  assert.deepEqual(net.link.sentOf('command'), [command]);
  await net.link.deliver({ type: 'result', id: command.id, ok: true, seq: 9 });
  assert.deepEqual(await result, { id: command.id, ok: true, seq: 9 });
});

test('a command that gets no answer, or cannot be sent, fails with a code', async (t) => {
  const net = await startLive(t);
  const code = async (args) => (await net.client.command('note.save', args)).error.code;
  assert.equal(await code({ text: 'é'.repeat(40000) }), 'invalid');
  const unanswered = code({});
  await net.advance(120000, () => net.link.heartbeat());
  assert.equal(await unanswered, 'timeout');
  const abandoned = code({});
  net.client.close();
  assert.deepEqual([await abandoned, await code({})], ['closed', 'closed']);
});

test('T1: typing is renewed once a second, and a lease ends by itself', async (t) => {
  const net = await startLive(t);
  const { client, link } = net;
  await net.advance(1500, () => client.typing('a'));
  client.typing('a', false);
  client.typing('a', false);
  assert.deepEqual(link.sentOf('typing').map(({ active, n }) => [active, n]), [[true, 1], [true, 2], [false, 3]]);

  const shown = [];
  client.on('typing', () => shown.push(client.typists('a')));
  await link.deliver({ type: 'leases', clock: Date.now(), leases: [{ room: 'a', actor: 'ana', expires: Date.now() + 3000 }] });
  await net.advance(3000);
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
  const net = await startLive(t);
  net.firePageEvent('pagehide');
  await flush();
  await net.advance(20000);
  assert.deepEqual([net.links.length, net.link.closed, net.client.status], [1, true, 'stale']);
  net.firePageEvent('pageshow');
  await net.advance(1);
  await net.link.welcome();
  assert.equal(net.client.status, 'live');
});

test('S17: a device that joins or leaves the unconfirmed set is named as changed, once', async (t) => {
  const { client, link } = await startLive(t);
  const seen = [];
  client.on('change', ({ changes }) => seen.push([changes.map(({ entity, event }) => `${entity} ${event?.seq}`), client.devices()[0].unconfirmed]));
  const change = (version, ids) => ({ type: 'unconfirmed', after: version - 1, version, seq: 1, page: 0, done: true, ...ids });
  await link.deliver(change(1, { add: ['a', 'not-held'] }), change(2, { remove: ['a'] }), change(3, { add: ['a'] }));
  await link.deliver(change(4, { remove: ['a'], seq: 2 }), frame(status(2, 'a', 2, 'offline')));
  const noEvent = ['device/a undefined'];
  assert.deepEqual(seen, [[noEvent, true], [noEvent, undefined], [noEvent, true], [['device/a 2'], undefined]]);
  assert.deepEqual([[...client.unconfirmed], client.status], [['not-held'], 'live']);
  await link.deliver(change(5, { add: ['a'], seq: 2 }));
  assert.deepEqual(client.devices().map(({ state, last_known }) => [state, last_known.state]), [['unknown', 'offline']]);
});

const offerGet = (link) => link.welcome({ get: true });
const answer = (id, page, body, rest) => ({ type: 'get_response', id, page, body, status: page === 0 ? 200 : undefined, ...rest });

test('get gathers pages into a Response, and keeps four requests in flight', async (t) => {
  const { client, link } = await start(t);
  await offerGet(link);
  const replies = [1, 2, 3, 4, 5].map((n) => client.get(`/v1/devices/${n}`));
  assert.equal(link.sentOf('get').length, 4);
  await link.deliver(answer(2, 0, '{"a":', { headers: { 'Content-Type': 'application/json' } }), answer(2, 1, '"é"}', { done: true }));
  const reply = await replies[1];
  assert.deepEqual([reply.status, reply.headers.get('content-type'), await reply.json()], [200, 'application/json', { a: 'é' }]);
  assert.deepEqual(link.sentOf('get_ack'), [{ type: 'get_ack', id: 2, page: 0 }]);
  assert.deepEqual(link.sentOf('get').at(-1), { type: 'get', id: 5, path: '/v1/devices/5' });

  const ends = Promise.all(replies.map((each) => each.then(({ status: code }) => code, ({ message }) => message)));
  await link.deliver(answer(1, 0, 'half'), answer(1, 0, '{}', { status: 504, done: true }));
  await link.deliver(answer(3, 0, 'a'), answer(3, 2, 'c', { done: true }), answer(4, 0, '', { status: 7, done: true }));
  await link.deliver({ type: 'closing', reason: 'shutdown', retry: true });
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
  const net = await start(t);
  await net.advance(4000);
  const socket = net.link;
  await offerGet(socket);
  const end = assert.rejects(net.client.get('/v1/uptime'), /did not answer/);
  await net.advance(15000, () => socket.heartbeat());
  await offerGet(net.link);
  assert.deepEqual([net.client.transport, net.link.sentOf('get').length], ['webrtc', 1]);
  await net.advance(50000, () => net.link.heartbeat());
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
  await link.heartbeat({ seq: 1, notices: [{ code: 'store', message: 'held up', stale: true }] });
  await link.heartbeat({ seq: 2 });
  await link.deliver({ type: 'replay_response', req: 2, after: 1, seq: 1, done: true, events: [] });
  assert.equal(client.status, 'stale');
  await link.deliver(frame(status(2, 'a', 2, 'offline')));
  await link.heartbeat({ seq: 2 });
  assert.equal(client.status, 'live');
});

const EXPIRED = { type: 'closing', reason: 'revoked' };

/** A token function that gives a new token each time. */
function freshTokens() {
  let minted = 0;
  return async () => `token-${++minted}`;
}

for (const transport of ['webrtc', 'websocket']) {
  test(`a token's renewal is unseen, and loses no event or request (${transport})`, async (t) => {
    const net = await start(t, { token: freshTokens() });
    if (transport === 'websocket') await net.advance(4000);
    await offerGet(net.link);
    const seen = [];
    net.client.on('status', (now) => seen.push(now));
    const reply = net.client.get('/v1/uptime');
    for (let renewal = 0; renewal < 8; renewal++) {
      await net.link.deliver(EXPIRED);
      await net.advance(1000);
      assert.equal(net.link.closed, false);
      await offerGet(net.link);
    }
    await net.link.deliver(frame(status(2, 'a', 2, 'offline')), answer(1, 0, 'ok', { done: true }));
    assert.deepEqual([seen, net.client.transport, net.client.devices()[0].state], [[], transport, 'offline']);
    assert.equal(await (await reply).text(), 'ok');
  });
}

test('D8: a renewal that drags on is stale as soon as silence would be', async (t) => {
  const tokens = ['first', new Promise(() => {}), 'third'];
  const net = await startLive(t, { token: () => tokens.shift() });
  await net.link.deliver(EXPIRED);
  await net.advance(6000);
  assert.deepEqual([net.client.status, net.client.transport], ['stale', null]);
  await net.advance(10000);
  await net.link.welcome();
  assert.match(net.requests.at(-1), /Bearer third/);
  assert.equal(net.client.status, 'live');
});

test('D8: a renewal that never catches up is not live for long', async (t) => {
  const net = await startLive(t, { token: freshTokens() });
  await net.link.deliver(EXPIRED);
  await net.advance(250);
  await net.link.deliver({ type: 'welcome', epoch: 'A', seq: 9, clock: Date.now() });
  await net.advance(6000, () => net.link.heartbeat());
  assert.equal(net.client.status, 'catching-up');
});

for (const [what, fail] of Object.entries({
  'throws': () => { throw new Error('down'); },
  'rejects': () => Promise.reject(new SyntaxError('not JSON')),
  'gives nothing': async () => undefined,
  'gives an empty text': async () => '',
  'gives an error page': async () => '502 Bad Gateway',
})) {
  test(`a token function that ${what} goes on being asked`, async (t) => {
    let token = async () => 'first';
    const net = await startLive(t, { token: () => token() });
    token = fail;
    await net.link.deliver(EXPIRED);
    await net.advance(60000);
    assert.deepEqual([net.client.status, net.client.problemCode, net.requests.length], ['stale', 'no_token', 1]);
    token = async () => 'second\n';
    await net.advance(8000);
    assert.match(net.requests[1], /Bearer second$/);
  });
}

/** Gives a global another value until the test ends. */
function replaceGlobal(t, name, value) {
  const original = globalThis[name];
  globalThis[name] = value;
  t.after(() => { globalThis[name] = original; });
}

for (const [what, Stream] of Object.entries({
  'is missing': undefined,
  'lacks the format': class { constructor() { throw new TypeError('unsupported format'); } },
})) {
  test(`no compression is asked for where DecompressionStream ${what}`, async (t) => {
    replaceGlobal(t, 'DecompressionStream', Stream);
    const { client, link } = await startLive(t);
    assert.deepEqual([link.sent[0].compress, client.status], [false, 'live']);
  });
}

test('a browser that is too old is told the oldest that works', async (t) => {
  replaceGlobal(t, 'AbortSignal', class {});
  const { client } = await start(t);
  assert.equal(client.status, 'closed');
  assert.match(client.problem, /Safari 16/);
});

test('a refused origin is named, and is not taken for a gateway that is away', async (t) => {
  replaceGlobal(t, 'location', new URL('https://office.test/page'));
  const net = await startLive(t);
  const problemWhen = async (originReply) => {
    net.reply = (url) => (url.endsWith('/v1/origin') ? originReply() : Promise.reject(new TypeError('Failed to fetch')));
    await net.advance(20000);
    return net.client.problem;
  };
  assert.match(await problemWhen(() => Response.json({ allowed: false })), /"https:\/\/office.test".*allowed_origins/);
  assert.match(await problemWhen(() => Response.json({ allowed: true })), /does not answer/);
  assert.match(await problemWhen(() => Promise.reject(new TypeError('Failed to fetch'))), /does not answer/);
});

test('a command that is withdrawn is not sent again', async (t) => {
  const net = await startLive(t);
  const withdrawal = new AbortController();
  await net.link.deliver({ type: 'closing', reason: 'shutdown', retry: true });
  const result = net.client.command('incident.ack', { device: 'a' }, { signal: withdrawal.signal });
  withdrawal.abort();
  await net.advance(500);
  await net.link.welcome();
  assert.deepEqual(net.link.sentOf('command'), []);
  assert.equal((await result).error.code, 'withdrawn');
});
