// Keeps one link to the gateway: WebRTC if it connects, a WebSocket until it does, and a new one when either dies.

import { Inbox } from './inbox.js';
import { isWelcome } from './shapes.js';
import { Failure, NO_PATH, openWebRTC, openWebSocket, Refused, Unavailable } from './transports.js';

/** @import { Gateway } from './gateway.js' */
/** @import { Message } from './shapes.js' */
/** @import { Transport } from './siterelay.d.ts' */
/** @import { Senders } from './transports.js' */

/** @typedef {{number: number, transport: Transport, token: string, life: AbortController, senders?: Senders}} Link */
/** @typedef {{message: (link: number, message: Message) => void, changed: () => void}} Owner */

const SILENCE_MS = 6000;
const WELCOME_MS = 4000;
// With nothing to fall back to, or nobody waiting, a slow path is worth more patience.
const PATIENT_WELCOME_MS = 12000;
const RETRY = { first: 250, most: 8000 };
const UPGRADE = { first: 15000, most: 300000 };
// A link that dies younger than this does not reset the back-off.
const STEADY_MS = 10000;

export class Connection {
  /** @type {'refused' | 'closed' | null} */ ended = null;
  problem = '';
  problemCode = '';

  #gateway;
  #owner;
  /** @type {Link | null} The link that was welcomed last. */ #link = null;
  #links = 0;
  #failures = 0;
  #upgrades = 0;
  #welcomedAt = 0;
  #heard = { monotonic: 0, wall: 0 };
  #refusedToken = '';
  /** @type {AbortController | null} */ #attempt = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #retry;
  #watchdog = setInterval(() => this.#checkSilence(), 250);
  #pageEvents = new AbortController();

  /** @param {Gateway} gateway @param {Owner} owner */
  constructor(gateway, owner) {
    this.#gateway = gateway;
    this.#owner = owner;
    const { signal } = this.#pageEvents;
    // Without this the gateway holds a closed tab's peer until it times out.
    globalThis.addEventListener?.('pagehide', () => this.#rest('The page was hidden.'), { signal });
    globalThis.addEventListener?.('pageshow', (event) => event.persisted && this.#schedule(0), { signal });
    globalThis.addEventListener?.('online', () => this.transport === 'webrtc' || this.#schedule(0), { signal });
    this.#schedule(0);
  }

  get transport() { return this.#link?.transport ?? null; }

  /** Sends on the status channel, or not at all between links. @param {Message} message */
  send(message) { this.#link?.senders?.status(JSON.stringify(message)); }

  /** @param {Message} message */
  sendTyping(message) { this.#link?.senders?.typing(JSON.stringify(message)); }

  /** Gives up the link and tries again. @param {string} problem */
  drop(problem, code = '') {
    if (this.#link && performance.now() - this.#welcomedAt > STEADY_MS) this.#failures = 0;
    this.#rest(problem, code);
    this.#schedule(backOff(RETRY, this.#failures++));
  }

  close() { this.#end('closed', 'The connection is closed.'); }

  /** @param {'refused' | 'closed'} how @param {string} problem */
  #end(how, problem) {
    if (this.ended) return;
    this.ended = how;
    clearInterval(this.#watchdog);
    this.#pageEvents.abort();
    this.#rest(problem);
  }

  /** Closes the link and whatever attempt is under way. @param {string} problem */
  #rest(problem, code = '') {
    clearTimeout(this.#retry);
    this.#attempt?.abort();
    this.#link?.life.abort();
    this.#attempt = this.#link = null;
    this.problem = problem;
    this.problemCode = code;
    this.#owner.changed();
  }

  /** @param {string} token @param {string} problem */
  #refuse(token, problem) {
    // A short-lived token is refused in the normal course of things. The end is when there is no other to try.
    if (!this.#gateway.renewsTokens || token === this.#refusedToken) return this.#end('refused', problem);
    this.#refusedToken = token;
    this.drop(problem);
  }

  /** @param {number} delay */
  #schedule(delay) {
    clearTimeout(this.#retry);
    if (!this.ended) this.#retry = setTimeout(() => this.#connect(), delay);
  }

  async #connect() {
    if (this.#attempt) return;
    const attempt = this.#attempt = new AbortController();
    let token = '';
    try {
      token = await this.#gateway.token();
      await this.#openBest(token, attempt.signal);
    } catch (error) {
      if (attempt.signal.aborted) return;
      const problem = error instanceof Error ? error.message : String(error);
      const code = error instanceof Failure ? error.code : '';
      if (!this.#link) return error instanceof Refused ? this.#refuse(token, problem) : this.drop(problem, code);
    }
    if (attempt.signal.aborted) return;
    this.#attempt = null;
    if (this.transport === 'websocket') this.#schedule(backOff(UPGRADE, this.#upgrades++));
    else this.#upgrades = 0;
  }

  /** @param {string} token @param {AbortSignal} attempt */
  async #openBest(token, attempt) {
    const mayFallBack = !this.#link && this.#gateway.socketPath !== null;
    try {
      await this.#open('webrtc', token, attempt, mayFallBack ? WELCOME_MS : PATIENT_WELCOME_MS);
    } catch (error) {
      if (!mayFallBack || error instanceof Refused || error instanceof Unavailable) throw error;
      await this.#open('websocket', token, attempt, PATIENT_WELCOME_MS);
    }
  }

  /**
   * Resolves once the new link is welcomed and has replaced the old one, which serves until that moment.
   * @param {Transport} transport @param {string} token @param {AbortSignal} attempt @param {number} patience
   * @returns {Promise<void>}
   */
  #open(transport, token, attempt, patience) {
    return new Promise((resolve, reject) => {
      attempt.throwIfAborted();
      /** @type {Link} */
      const link = { number: ++this.#links, transport, token, life: new AbortController() };
      const fail = (/** @type {unknown} */ error) => {
        if (link === this.#link) return;
        link.life.abort();
        reject(error);
      };
      attempt.addEventListener('abort', fail, { signal: link.life.signal });
      const inbox = new Inbox((message) => {
        if (link !== this.#link && !link.life.signal.aborted && isWelcome(message)) {
          this.#adopt(link);
          resolve();
        }
        if (link === this.#link) this.#receive(link, message);
      }, (problem, code) => (link === this.#link ? this.drop(problem) : fail(new Failure(problem, code))));

      const open = transport === 'webrtc' ? openWebRTC : openWebSocket;
      open(this.#gateway, token, inbox, link.life.signal).then((senders) => {
        link.senders = senders;
        const timer = setTimeout(fail, patience, new Failure('No path to the gateway was found.', NO_PATH));
        link.life.signal.addEventListener('abort', () => clearTimeout(timer));
      }, fail);
    });
  }

  /** @param {Link} link */
  #adopt(link) {
    const old = this.#link;
    this.#link = link;
    old?.life.abort();
    this.problem = this.problemCode = '';
    this.#welcomedAt = performance.now();
    this.#heard = { monotonic: this.#welcomedAt, wall: Date.now() };
  }

  /** @param {Link} link @param {Message} message */
  #receive(link, message) {
    // When a paused page wakes, what piled up meanwhile must not pass for a sign of life.
    if (this.#checkSilence()) return;
    this.#heard = { monotonic: performance.now(), wall: Date.now() };
    if (message.type !== 'closing') return this.#owner.message(link.number, message);
    const problem = `The gateway closed the connection: ${String(message.message ?? message.reason).replaceAll('_', ' ')}.`;
    if (message.retry === true) this.drop(problem);
    else if (message.reason === 'revoked') this.#refuse(link.token, problem);
    else this.#end('closed', problem);
  }

  /** @returns {boolean} whether the link was given up */
  #checkSilence() {
    // The monotonic clock may stand still while a laptop sleeps.
    const silence = Math.max(performance.now() - this.#heard.monotonic, Date.now() - this.#heard.wall);
    if (!this.#link || silence < SILENCE_MS) return false;
    this.drop('The gateway has gone quiet.');
    return true;
  }
}

/**
 * Doubles, with jitter, so that a restarted gateway is not met by all its clients at once.
 * @param {{first: number, most: number}} range @param {number} tries
 */
function backOff({ first, most }, tries) {
  return Math.min(most, first * 2 ** tries) * (0.5 + Math.random() / 2);
}
