// A browser's network and clock, under a test's control.

import { setImmediate as turn } from 'node:timers/promises';
import { connect } from '../web/client/siterelay.js';

export const status = (seq, id, version, state = 'online') => (
  { id: `A-${seq}`, seq, at: seq, type: 'device.status', entity: `device/${id}`, version, data: { id, state } }
);
export const frame = (...events) => ({ type: 'events', after: events[0].seq - 1, seq: events.at(-1).seq, events });

export async function settle() {
  for (let i = 0; i < 3; i++) await turn();
}

/** The gateway's end of one connection. */
class Link {
  sent = [];
  closed = false;

  constructor(transport, channel) {
    this.transport = transport;
    this.channel = Object.assign(channel, { bufferedAmount: 0, send: (text) => this.sent.push(JSON.parse(text)) });
  }

  sentOf(type) { return this.sent.filter((message) => message.type === type); }

  async say(...messages) {
    for (const message of messages) this.channel.onmessage({ data: message.type ? JSON.stringify(message) : message });
    await settle();
  }

  /** Welcomes the client, and answers its request with one device. */
  async greet(extra) {
    await this.say({ type: 'welcome', epoch: 'A', seq: 1, clock: Date.now(), typing: true, actor: 'me', role: 'operator', ...extra });
    const { type, req, seq } = this.sent.findLast((message) => message.req);
    await this.say(type === 'snapshot'
      ? { type, req, epoch: 'A', seq: 1, page: 0, done: true, events: [status(1, 'a', 1)] }
      : { type: 'replay_response', req, after: seq, seq, done: true, events: [] });
  }

  beat(extra) { return this.say({ type: 'heartbeat', seq: 0, clock: Date.now(), typing: true, ...extra }); }
}

export async function start(t, options = {}) {
  t.mock.timers.enable({ apis: ['setTimeout', 'setInterval', 'Date'], now: 1000000 });
  t.mock.method(performance, 'now', () => Date.now());
  const world = {
    links: [],
    requests: [],
    reply: () => Response.json({ sdp: 'answer' }),
    get link() { return this.links.at(-1); },
    async pass(ms, each) {
      for (let done = 0; done < ms; done += 250) {
        t.mock.timers.tick(Math.min(250, ms - done));
        await settle();
        await each?.();
      }
    },
  };
  t.mock.method(globalThis, 'fetch', async (url, { headers }) => {
    world.requests.push(`${url} ${headers.get('Authorization')}`);
    return world.reply();
  });
  globalThis.RTCPeerConnection = class {
    constructor() { world.links.push(this.link = new Link('webrtc', { readyState: 'open' })); }
    createDataChannel(label) { return label === 'status' ? this.link.channel : { ...this.link.channel }; }
    close() { this.link.closed = true; }
    createOffer() {}
    setLocalDescription() {}
    setRemoteDescription() {}
  };
  globalThis.WebSocket = class {
    constructor() {
      world.links.push(this.link = new Link('websocket', this));
      queueMicrotask(() => this.onopen());
    }
    close() { this.link.closed = true; }
  };
  const page = new EventTarget();
  globalThis.addEventListener = page.addEventListener.bind(page);
  world.page = (type) => page.dispatchEvent(Object.assign(new Event(type), { persisted: true }));
  world.client = connect({ url: 'http://gateway.test', token: 'secret', ...options });
  t.after(() => world.client.close());
  await world.pass(1);
  return world;
}

export async function startLive(t, options) {
  const world = await start(t, options);
  await world.link.greet();
  return world;
}
