// The siterelay client: live device state from a gateway, with no DOM and no dependency.
// Its interface is described in siterelay.d.ts. Connection keeps a link open, Reducer turns its messages into state,
// and this file derives the status from the two.

import { Acks } from './acks.js';
import { Commands } from './commands.js';
import { Connection } from './connection.js';
import { Gateway } from './gateway.js';
import { Gets } from './gets.js';
import { Leases } from './leases.js';
import { Reducer } from './reducer.js';
import { isObject, listOf } from './shapes.js';
import { canInflate } from './support.js';
import { Trade } from './trade.js';
import { unknownTrade } from './trade-rows.js';

export { tradeText, unknownTrade } from './trade-rows.js';

/** @import { Client, Notice, Occasions, Options, Status, TradeRow, Welcome } from './siterelay.d.ts' */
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
  /** @type {readonly TradeRow[] | null} */ trade = null;
  currentAt = 0;

  #listeners = new EventTarget();
  #reducer = new Reducer();
  #leases = new Leases();
  #trade = new Trade();
  #commands = new Commands((message) => this.#connection.send(message));
  #gets = new Gets((message) => this.#connection.send(message));
  #acks = new Acks(this.#reducer, (message) => this.#connection.send(message));
  #gateway;
  #connection;
  #compress;
  #wantsTrade;
  #lastSummary = '';
  /** @type {readonly TradeRow[] | null} The rows that `trade` stands in for while it is all unknown. */ #maskedTrade = null;
  /** @type {readonly TradeRow[] | null} */ #lastEmittedTrade = null;
  /** The gateway's wall clock minus this machine's. */ #wallOffset = 0;
  /** Whether messages arrive long after they were sent. */ #delayed = false;
  /** When the state was last live, or came nearer to it. */ #progressAt = 0;
  #offersGet = false;
  #typingOn = false;
  #lastHint = { n: 0, room: '', at: 0 };
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #leaseTimer;

  /** @param {Options} options */
  constructor(options) {
    this.#compress = (options.compress ?? true) && canInflate();
    this.#wantsTrade = options.trade ?? true;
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
  get offersTrade() { return this.welcome && this.welcome.trade === true; }
  get cursor() { return { ...this.#reducer.cursor }; }
  get counts() { return { ...this.#reducer.counts }; }
  get #hasStaleNotice() { return this.notices.some((notice) => notice.stale); }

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

  /** @type {Client['command']} */
  command(name, args, options) { return this.#commands.send(name, args, options); }

  /** @param {string} room */
  typing(room, active = true) {
    const { n, room: activeRoom, at } = this.#lastHint;
    const now = performance.now();
    const justSent = room === activeRoom && now - at < RENEW_TYPING_MS;
    const needless = active ? justSent : room !== activeRoom;
    if (needless || !this.#typingOn || this.status !== 'live') return;
    this.#lastHint = { n: n + 1, room: active ? room : '', at: now };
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
    if (message.type === 'result') return this.#commands.takeResult(message);
    if (message.type === 'get_response') return this.#gets.takePage(message);
    const wasLive = this.#reducer.live;
    const outcome = this.#reducer.receive(link, message);
    this.#leases.receive(link, message, now);
    if (wasLive || outcome.progress) this.#progressAt = now;
    // Asked for first, so that the verdicts are there when the state is live.
    const needsTrade = this.#wantsTrade && this.#trade.receive(link, message);
    if (needsTrade) this.#connection.send({ type: 'trade', compress: this.#compress });
    if (outcome.request) this.#connection.send({ ...outcome.request, compress: this.#compress });
    this.#acks.received(message, now);

    if (message.type === 'welcome') this.#takeWelcome(/** @type {Welcome} */ (message));
    if (message.type === 'welcome' || message.type === 'heartbeat') this.#takeHealth(message, now);
    if (message.type === 'welcome' || message.type === 'leases') this.#typistsChanged();
    if (this.#reducer.live) this.#connection.endRenewal();

    // A listener that draws a change must already see how far to trust it.
    this.#derive();
    for (const skip of outcome.skips) this.#emit('skipped', skip);
    if (outcome.changes.length > 0) this.#emit('change', { changes: outcome.changes, source: outcome.source });
    if (outcome.recovery) this.#emit('recovered', outcome.recovery);
    // Heartbeats alone would keep a connection whose answer never ends.
    if (now - this.#progressAt > MAX_ANSWER_PAUSE_MS) this.#connection.reconnect('The gateway did not finish its answer.');
    this.#updateStatus();
    if (this.status === 'live' && this.#reducer.live) this.currentAt = this.now();
  }

  /** @param {Welcome} welcome */
  #takeWelcome(welcome) {
    const afterLoss = this.welcome !== null;
    this.welcome = welcome;
    // The gateway has restarted, so more has changed than a token.
    if (welcome.epoch !== this.#reducer.cursor.epoch) this.#connection.endRenewal();
    this.#commands.resend(afterLoss);
    this.#offersGet = welcome.get === true;
    if (this.#offersGet) this.#gets.resend();
    else this.#gets.abandon(NO_GET);
  }

  /** @param {Message} message a welcome or heartbeat @param {number} now */
  #takeHealth(message, now) {
    this.#typingOn = message.typing === true;
    // The end of a stale notice holds for the state at the heartbeat's seq, and for none before it.
    const aheadOfState = message.type === 'heartbeat' && message.seq > this.#reducer.cursor.seq;
    if (!(aheadOfState && this.#hasStaleNotice)) this.notices = listOf(message.notices).filter(isNotice);
    // Messages that queue on a slow link keep arriving, but what they say is old.
    this.#delayed = this.#leases.gatewayClock(now) - message.clock > MAX_DELAY_MS;
    if (Number.isFinite(message.time) && !this.#delayed) this.#wallOffset = message.time - Date.now();
  }

  #connectionChanged() {
    if (!this.transport) this.#gets.abandon(this.problem);
    if (this.#connection.ended) {
      this.#commands.abandon();
      this.#acks.stop();
      clearTimeout(this.#leaseTimer);
    }
    this.#updateStatus();
  }

  #typistsChanged() {
    clearTimeout(this.#leaseTimer);
    const wait = this.#leases.nextExpiry(performance.now());
    if (wait !== null) this.#leaseTimer = setTimeout(() => this.#typistsChanged(), Math.ceil(wait));
    this.#emit('typing', null);
  }

  #updateStatus() {
    this.#derive();
    this.#emitStatus();
    this.#emitTrade();
  }

  #emitStatus() {
    const summary = JSON.stringify([this.status, this.transport, this.problem, this.problemCode, this.notices]);
    if (summary === this.#lastSummary) return;
    this.#lastSummary = summary;
    this.#emit('status', this.status);
  }

  #emitTrade() {
    if (this.trade === this.#lastEmittedTrade) return;
    this.#lastEmittedTrade = this.trade;
    this.#emit('trade', this.trade);
  }

  #derive() {
    this.status = this.#deriveStatus();
    this.#deriveTrade();
  }

  #deriveTrade() {
    const { rows, current } = this.#trade;
    const live = this.status === 'live';
    if (!rows || (live && current)) {
      this.trade = rows;
      this.#maskedTrade = null;
      return;
    }
    // A renewal is hidden here for as long as it is in the status.
    if (rows === this.#maskedTrade || (live && this.#connection.renewing)) return;
    this.trade = unknownTrade(rows, this.currentAt || this.now());
    this.#maskedTrade = rows;
  }

  /** @returns {Status} */
  #deriveStatus() {
    const hasState = this.#reducer.cursor.epoch !== '';
    if (this.#connection.ended) return this.#connection.ended;
    if (!this.transport) return hasState ? 'stale' : 'connecting';
    if (this.#delayed || this.#hasStaleNotice) return 'stale';
    if (this.#reducer.live) return 'live';
    if (this.#connection.renewing && this.status === 'live') return 'live';
    return hasState ? 'catching-up' : 'connecting';
  }

  /**
   * @template {keyof Occasions} Name
   * @param {Name} name
   * @param {Occasions[Name]} detail
   */
  #emit(name, detail) { this.#listeners.dispatchEvent(new CustomEvent(name, { detail })); }
}

/** @param {unknown} value */
const isNotice = (value) => isObject(value) && typeof value.message === 'string';

/**
 * An unconfirmed device, in a form that no page can take for current.
 * @param {import('./siterelay.js').Device} device
 * @returns {import('./siterelay.js').Device}
 */
function asUnknown({ state, reasons, ...rest }) {
  return { last_known: { state, reasons }, ...rest, state: 'unknown', unconfirmed: true };
}
