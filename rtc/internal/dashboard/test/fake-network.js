// A browser's network and clock, under a test's control.

import { setImmediate as nextTask } from 'node:timers/promises';
import { connect } from '../web/client/siterelay.js';

export const status = (seq, id, version, state = 'online') => (
  { id: `A-${seq}`, seq, at: seq, type: 'device.status', entity: `device/${id}`, version, data: { id, state } }
);
export const frame = (...events) => ({ type: 'events', after: events[0].seq - 1, seq: events.at(-1).seq, events });

/** Runs the promise chains that are ready. A Response body takes a few tasks, and no time. */
export async function flush() {
  for (let i = 0; i < 3; i++) await nextTask();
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

  async deliver(...messages) {
    for (const message of messages) this.channel.onmessage({ data: message.type ? JSON.stringify(message) : message });
    await flush();
  }

  /** Welcomes the client, and answers its request with one device. */
  async welcome(extra) {
    await this.deliver({ type: 'welcome', epoch: 'A', seq: 1, clock: Date.now(), typing: true, actor: 'me', role: 'operator', ...extra });
    const { type, req, seq } = this.sent.findLast((message) => message.req);
    await this.deliver(type === 'snapshot'
      ? { type, req, epoch: 'A', seq: 1, page: 0, done: true, events: [status(1, 'a', 1)] }
      : { type: 'replay_response', req, after: seq, seq, done: true, events: [] });
  }

  heartbeat(extra) { return this.deliver({ type: 'heartbeat', seq: 0, clock: Date.now(), typing: true, ...extra }); }
}

/** Connects a client whose every link and request ends here. `reply` answers the requests. */
export async function start(t, options = {}) {
  t.mock.timers.enable({ apis: ['setTimeout', 'setInterval', 'Date'], now: 1000000 });
  t.mock.method(performance, 'now', () => Date.now());
  const net = {
    links: [],
    requests: [],
    reply: () => Response.json({ sdp: 'answer' }),
    get link() { return this.links.at(-1); },
    /** Moves the fake clock, and calls `each` after every quarter of a second. */
    async advance(ms, each) {
      for (let done = 0; done < ms; done += 250) {
        t.mock.timers.tick(Math.min(250, ms - done));
        await flush();
        await each?.();
      }
    },
  };
  t.mock.method(globalThis, 'fetch', async (url, { headers }) => {
    net.requests.push(`${url} ${headers?.get('Authorization')}`);
    return net.reply(String(url));
  });
  globalThis.RTCPeerConnection = class {
    link = new Link('webrtc', { readyState: 'open' });
    constructor() { net.links.push(this.link); }
    createDataChannel(label) { return label === 'status' ? this.link.channel : { ...this.link.channel }; }
    close() { this.link.closed = true; }
    createOffer() {}
    setLocalDescription() {}
    setRemoteDescription() {}
  };
  globalThis.WebSocket = class {
    link = new Link('websocket', this);
    constructor() {
      net.links.push(this.link);
      queueMicrotask(() => this.onopen());
    }
    close() { this.link.closed = true; }
  };
  const page = new EventTarget();
  globalThis.addEventListener = page.addEventListener.bind(page);
  net.firePageEvent = (type) => page.dispatchEvent(Object.assign(new Event(type), { persisted: true }));
  net.client = connect({ url: 'http://gateway.test', token: 'secret', ...options });
  t.after(() => net.client.close());
  await net.advance(1);
  return net;
}

export async function startLive(t, options) {
  const net = await start(t, options);
  await net.link.welcome();
  return net;
}
