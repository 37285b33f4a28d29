// The siterelay client: live device state from a gateway, with no DOM and no dependency.
// Its interface is described in siterelay.d.ts.

import { Commands } from './commands.js';
import { Connection } from './connection.js';
import { Gateway } from './gateway.js';
import { Gets } from './gets.js';
import { Leases } from './leases.js';
import { Receipts } from './receipts.js';
import { Reducer } from './reducer.js';
import { isObject, listOf } from './shapes.js';

/** @import { Client, Notice, Occasions, Options, Status, Welcome } from './siterelay.d.ts' */
/** @import { Message } from './shapes.js' */

const RENEW_TYPING_MS = 900;
const MAX_DELAY_MS = 6000;
const MAX_ANSWER_PAUSE_MS = 15000;
const NO_GET = 'This gateway takes no requests over its connection.';

/** @param {Options} options @returns {Client} */
export function connect(options) {
  return new GatewayClient(options);
}

/** @implements {Client} */
class GatewayClient {
  /** @type {Status} */ status = 'connecting';
  /** @type {Welcome | null} */ welcome = null;
  /** @type {Notice[]} */ notices = [];
  currentAt = 0;

  #listeners = new EventTarget();
  #reducer = new Reducer();
  #leases = new Leases();
  #commands = new Commands((message) => this.#connection.send(message));
  #gets = new Gets((message) => this.#connection.send(message));
  #receipts = new Receipts(this.#reducer, (message) => this.#connection.send(message));
  #gateway;
  #connection;
  #compress;
  #announced = '';
  #wallOffset = 0;
  #delayed = false;
  #progressAt = 0;
  #offersGet = false;
  #typingOn = false;
  #typed = { n: 0, room: '', at: 0 };
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #expiry;

  /** @param {Options} options */
  constructor(options) {
    this.#compress = options.compress ?? true;
    this.#gateway = new Gateway(options);
    this.#connection = new Connection(this.#gateway, {
      message: (link, message) => this.#receive(link, message),
      changed: () => this.#connectionChanged(),
    });
  }

  get transport() { return this.#connection.transport; }
  get problem() { return this.#connection.problem; }
  get problemCode() { return this.#connection.problemCode; }
  get entities() { return this.#reducer.entities; }
  get unconfirmed() { return this.#reducer.unconfirmed; }
  get canGet() { return this.transport !== null && this.#offersGet; }
  get cursor() { return { ...this.#reducer.cursor }; }
  get counts() { return { ...this.#reducer.counts }; }

  devices() {
    return [...this.entities.values()]
      .filter((event) => event.type === 'device.status')
      .map(({ data }) => (this.unconfirmed.has(data.id) ? asUnknown(data) : data));
  }

  now() { return Date.now() + this.#wallOffset; }

  /**
   * @template {keyof Occasions} Name
   * @param {Name} name
   * @param {(detail: Occasions[Name]) => void} listener
   */
  on(name, listener) {
    // An EventTarget reports a listener's exception and carries on, so a faulty page cannot stop the stream.
    const call = (/** @type {Event} */ event) => listener(/** @type {CustomEvent} */ (event).detail);
    this.#listeners.addEventListener(name, call);
    return () => this.#listeners.removeEventListener(name, call);
  }

  /** @param {string} name @param {object} args */
  command(name, args) { return this.#commands.send(name, args); }

  /** @param {string} room */
  typing(room, active = true) {
    const { n, room: held, at } = this.#typed;
    const now = performance.now();
    const needless = active ? room === held && now - at < RENEW_TYPING_MS : room !== held;
    if (needless || !this.#typingOn || this.status !== 'live') return;
    this.#typed = { n: n + 1, room: active ? room : '', at: now };
    this.#connection.sendTyping({ type: 'typing', room, active, n: n + 1 });
  }

  /** @param {string} room */
  typists(room) { return this.#leases.typists(room, performance.now()); }

  /** @param {string} path @param {RequestInit} [init] */
  async fetch(path, init) { return this.#gateway.fetch(path, await this.#gateway.token(), init); }

  /** @param {string} path */
  async get(path) {
    if (!this.canGet) throw new Error(this.transport ? NO_GET : 'The gateway is not connected.');
    return this.#gets.send(String(path));
  }

  close() { this.#connection.close(); }

  /** @param {number} link @param {Message} message */
  #receive(link, message) {
    const now = performance.now();
    if (message.type === 'result') return this.#commands.settle(message);
    if (message.type === 'get_response') return this.#gets.take(message);
    const wasLive = this.#reducer.live;
    const outcome = this.#reducer.receive(link, message);
    this.#leases.receive(link, message, now);
    if (wasLive || outcome.progress) this.#progressAt = now;
    if (outcome.request) this.#connection.send({ ...outcome.request, compress: this.#compress });
    this.#receipts.after(message, now);

    if (message.type === 'welcome') {
      this.welcome = /** @type {Welcome} */ (message);
      this.#commands.resend();
      this.#offersGet = message.get === true;
      if (this.#offersGet) this.#gets.resend();
      else this.#gets.abandon(NO_GET);
    }
    if (message.type === 'welcome' || message.type === 'heartbeat') this.#takePulse(message, now);
    if (message.type === 'welcome' || message.type === 'leases') this.#typistsChanged();

    // A listener that draws a change must already see how far to trust it.
    this.status = this.#deriveStatus();
    for (const skip of outcome.skips) this.#emit('skipped', skip);
    if (outcome.changes.length > 0) this.#emit('change', { changes: outcome.changes, source: outcome.source });
    if (outcome.recovery) this.#emit('recovered', outcome.recovery);
    // Heartbeats alone would keep a connection whose answer never ends.
    if (now - this.#progressAt > MAX_ANSWER_PAUSE_MS) this.#connection.drop('The gateway did not finish its answer.');
    this.#updateStatus();
    if (this.status === 'live') this.currentAt = this.now();
  }

  /** @param {Message} message a welcome or heartbeat @param {number} now */
  #takePulse(message, now) {
    this.#typingOn = message.typing === true;
    // The end of a stale notice holds for the state at the heartbeat's seq, and for none before it.
    const early = message.type === 'heartbeat' && message.seq > this.#reducer.cursor.seq && this.notices.some((notice) => notice.stale);
    if (!early) this.notices = listOf(message.notices).filter((notice) => isObject(notice) && typeof notice.message === 'string');
    // Messages that queue on a slow link keep arriving, but what they say is old.
    this.#delayed = this.#leases.gatewayClock(now) - message.clock > MAX_DELAY_MS;
    if (Number.isFinite(message.time) && !this.#delayed) this.#wallOffset = message.time - Date.now();
  }

  #connectionChanged() {
    if (!this.transport) this.#gets.abandon(this.problem);
    if (this.#connection.ended) {
      this.#commands.abandon();
      this.#receipts.stop();
      clearTimeout(this.#expiry);
    }
    this.#updateStatus();
  }

  #typistsChanged() {
    clearTimeout(this.#expiry);
    const wait = this.#leases.nextExpiry(performance.now());
    if (wait !== null) this.#expiry = setTimeout(() => this.#typistsChanged(), Math.ceil(wait));
    this.#emit('typing', null);
  }

  #updateStatus() {
    this.status = this.#deriveStatus();
    const summary = JSON.stringify([this.status, this.transport, this.problem, this.problemCode, this.notices]);
    if (summary === this.#announced) return;
    this.#announced = summary;
    this.#emit('status', this.status);
  }

  /** @returns {Status} */
  #deriveStatus() {
    const hasState = this.#reducer.cursor.epoch !== '';
    if (this.#connection.ended) return this.#connection.ended;
    if (!this.transport) return hasState ? 'stale' : 'connecting';
    if (this.#delayed || this.notices.some((notice) => notice.stale)) return 'stale';
    if (this.#reducer.live) return 'live';
    return hasState ? 'catching-up' : 'connecting';
  }

  /**
   * @template {keyof Occasions} Name
   * @param {Name} name
   * @param {Occasions[Name]} detail
   */
  #emit(name, detail) { this.#listeners.dispatchEvent(new CustomEvent(name, { detail })); }
}

/**
 * An unconfirmed device, in a form that no page can take for current.
 * @param {import('./siterelay.js').Device} device
 * @returns {import('./siterelay.js').Device}
 */
function asUnknown({ state, reasons, ...rest }) {
  return { last_known: { state, reasons }, ...rest, state: 'unknown', unconfirmed: true };
}
