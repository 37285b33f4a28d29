// Keeps one link to the gateway: WebRTC if it connects, a WebSocket until it does, and a new one when either dies.

import { Failure, messageOf, NO_PATH, Refused, Unavailable } from './failures.js';
import { Inbox } from './inbox.js';
import { isWelcome } from './shapes.js';
import { isSupported, TOO_OLD } from './support.js';
import { openWebRTC, openWebSocket } from './transports.js';

/** @import { Gateway } from './gateway.js' */
/** @import { Message } from './shapes.js' */
/** @import { Transport } from './siterelay.d.ts' */
/** @import { Senders } from './transports.js' */

/**
 * @typedef {object} Link One WebRTC connection or WebSocket.
 * @property {number} number From 1, and higher for a newer link.
 * @property {Transport} transport
 * @property {string} token
 * @property {AbortController} closer Aborting it closes the link.
 * @property {Senders} [senders] Missing until the link is open.
 */

/** @typedef {{message: (link: number, message: Message) => void, changed: () => void}} Handlers */

const SILENCE_MS = 6000;
const SILENCE_CHECK_MS = 250;
const WELCOME_TIMEOUT_MS = 4000;
// With nothing to fall back to, or with a WebSocket already serving, a slow path is given longer.
const LONG_WELCOME_TIMEOUT_MS = 12000;
const RETRY_MS = { first: 250, most: 8000 };
const UPGRADE_MS = { first: 15000, most: 300000 };
// A link that dies younger than this does not reset the back-off.
const STABLE_MS = 10000;

export class Connection {
  /** @type {'refused' | 'closed' | null} */ ended = null;
  problem = '';
  problemCode = '';

  #gateway;
  #handlers;
  /** @type {Link | null} The link that was welcomed last. */ #link = null;
  /** @type {{transport: Transport, deadline: number} | null} Set while a link whose token expired is being replaced. */
  #renewal = null;
  #linksOpened = 0;
  #failures = 0;
  #upgradeAttempts = 0;
  #welcomedAt = 0;
  #lastMessageAt = { monotonic: 0, wall: 0 };
  #refusedToken = '';
  /** @type {AbortController | null} */ #attempt = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #retryTimer;
  #watchdog = setInterval(() => this.#watch(), SILENCE_CHECK_MS);
  #pageListeners = new AbortController();

  /** @param {Gateway} gateway @param {Handlers} handlers */
  constructor(gateway, handlers) {
    this.#gateway = gateway;
    this.#handlers = handlers;
    const { signal } = this.#pageListeners;
    // Without this the gateway holds a closed tab's peer until it times out.
    globalThis.addEventListener?.('pagehide', () => this.#disconnect('The page was hidden.'), { signal });
    globalThis.addEventListener?.('pageshow', ({ persisted }) => {
      if (persisted) this.#connectAfter(0);
    }, { signal });
    globalThis.addEventListener?.('online', () => {
      if (this.transport !== 'webrtc') this.#connectAfter(0);
    }, { signal });
    this.#connectAfter(0);
  }

  get transport() { return (this.#link ?? this.#renewal)?.transport ?? null; }

  /** Whether a token is being replaced. That is no failure, so it is hidden for as long as silence would be. */
  get renewing() { return this.#renewal !== null; }

  /** Call when the new link has caught up, or when there is no more reason to hide that it has not. */
  endRenewal() { this.#renewal = null; }

  /** Sends on the status channel, or not at all between links. @param {Message} message */
  send(message) { this.#link?.senders?.status(JSON.stringify(message)); }

  /** @param {Message} message */
  sendTyping(message) { this.#link?.senders?.typing(JSON.stringify(message)); }

  /** Gives up the link and tries again. @param {string} problem */
  reconnect(problem, code = '') {
    if (this.#link && performance.now() - this.#welcomedAt > STABLE_MS) this.#failures = 0;
    this.#disconnect(problem, code);
    this.#connectAfter(backOff(RETRY_MS, this.#failures));
    this.#failures++;
  }

  close() { this.#end('closed', 'The connection is closed.'); }

  /** @param {'refused' | 'closed'} how @param {string} problem */
  #end(how, problem) {
    if (this.ended) return;
    this.ended = how;
    clearInterval(this.#watchdog);
    this.#pageListeners.abort();
    this.#disconnect(problem);
  }

  /** @param {string} problem */
  #disconnect(problem, code = '') {
    this.#closeLinks();
    this.#renewal = null;
    this.problem = problem;
    this.problemCode = code;
    this.#handlers.changed();
  }

  /** Closes the link and whatever attempt is under way. */
  #closeLinks() {
    clearTimeout(this.#retryTimer);
    this.#attempt?.abort();
    this.#attempt = null;
    this.#link?.closer.abort();
    this.#link = null;
  }

  /** The gateway has closed a link because its token expired or was revoked. @param {Link} link @param {string} problem */
  #tokenEnded(link, problem) {
    if (!this.#hasOtherToken(link.token)) return this.#end('refused', problem);
    this.#refusedToken = link.token;
    this.#closeLinks();
    this.#failures = 0;
    this.#renewal ??= { transport: link.transport, deadline: Date.now() + SILENCE_MS };
    // Not by a timer, which in a hidden tab may wait a minute.
    this.#connect();
  }

  /** The gateway has refused an attempt. @param {string} token @param {string} problem */
  #tokenRefused(token, problem) {
    if (!this.#hasOtherToken(token)) return this.#end('refused', problem);
    this.#refusedToken = token;
    this.reconnect(problem);
  }

  /** A token function has no other once it has given the same dead token twice. @param {string} deadToken */
  #hasOtherToken(deadToken) { return this.#gateway.renewsTokens && deadToken !== this.#refusedToken; }

  /** @param {number} delay */
  #connectAfter(delay) {
    clearTimeout(this.#retryTimer);
    if (!this.ended) this.#retryTimer = setTimeout(() => this.#connect(), delay);
  }

  /** Makes one attempt. While a WebSocket serves, it is an attempt to move to WebRTC, and its failure changes nothing. */
  async #connect() {
    if (!isSupported()) return this.#end('closed', TOO_OLD);
    if (this.#attempt) return;
    const attempt = new AbortController();
    this.#attempt = attempt;
    let token = '';
    try {
      token = await this.#gateway.token();
      await this.#openBest(token, attempt.signal);
    } catch (error) {
      if (!attempt.signal.aborted && !this.#link) this.#attemptFailed(token, error);
    }
    if (attempt.signal.aborted) return;
    this.#attempt = null;
    this.#scheduleUpgrade();
  }

  /** @param {string} token @param {unknown} error */
  #attemptFailed(token, error) {
    if (error instanceof Refused) this.#tokenRefused(token, error.message);
    else this.reconnect(messageOf(error), error instanceof Failure ? error.code : '');
  }

  #scheduleUpgrade() {
    if (this.transport === 'websocket') {
      this.#connectAfter(backOff(UPGRADE_MS, this.#upgradeAttempts));
      this.#upgradeAttempts++;
    } else {
      this.#upgradeAttempts = 0;
    }
  }

  /** @param {string} token @param {AbortSignal} attempt */
  async #openBest(token, attempt) {
    const mayFallBack = !this.#link && this.#gateway.socketPath !== null;
    // A renewal has no time to find out again that WebRTC is blocked.
    if (mayFallBack && this.#renewal?.transport === 'websocket') {
      // Each renewal restarts the wait for WebRTC, so a long one would never end.
      this.#upgradeAttempts = 0;
      return this.#open('websocket', token, attempt, LONG_WELCOME_TIMEOUT_MS);
    }
    try {
      await this.#open('webrtc', token, attempt, mayFallBack ? WELCOME_TIMEOUT_MS : LONG_WELCOME_TIMEOUT_MS);
    } catch (error) {
      if (!mayFallBack || error instanceof Refused || error instanceof Unavailable) throw error;
      await this.#open('websocket', token, attempt, LONG_WELCOME_TIMEOUT_MS);
    }
  }

  /**
   * Resolves once the new link is welcomed and has replaced the old one, which serves until that moment.
   * @param {Transport} transport @param {string} token @param {AbortSignal} attempt @param {number} welcomeTimeout
   * @returns {Promise<void>}
   */
  #open(transport, token, attempt, welcomeTimeout) {
    return new Promise((resolve, reject) => {
      attempt.throwIfAborted();
      this.#linksOpened++;
      /** @type {Link} */
      const link = { number: this.#linksOpened, transport, token, closer: new AbortController() };
      const closed = link.closer.signal;

      const failUnlessWelcomed = (/** @type {unknown} */ error) => {
        if (link === this.#link) return;
        link.closer.abort();
        reject(error);
      };
      const onMessage = (/** @type {Message} */ message) => {
        if (link !== this.#link && !closed.aborted && isWelcome(message)) {
          this.#switchTo(link);
          resolve();
        }
        if (link === this.#link) this.#receive(link, message);
      };
      const onEnd = (/** @type {string} */ problem, code = '') => {
        if (link === this.#link) this.reconnect(problem);
        else failUnlessWelcomed(new Failure(problem, code));
      };
      const onOpen = (/** @type {Senders} */ senders) => {
        link.senders = senders;
        const timer = setTimeout(failUnlessWelcomed, welcomeTimeout, new Failure('No path to the gateway was found.', NO_PATH));
        closed.addEventListener('abort', () => clearTimeout(timer));
      };

      attempt.addEventListener('abort', failUnlessWelcomed, { signal: closed });
      const open = transport === 'webrtc' ? openWebRTC : openWebSocket;
      open(this.#gateway, token, new Inbox(onMessage, onEnd), closed).then(onOpen, failUnlessWelcomed);
    });
  }

  /** @param {Link} link */
  #switchTo(link) {
    const old = this.#link;
    this.#link = link;
    old?.closer.abort();
    this.problem = '';
    this.problemCode = '';
    this.#welcomedAt = performance.now();
    this.#noteMessage();
  }

  /** @param {Link} link @param {Message} message */
  #receive(link, message) {
    // When a paused page wakes, what piled up meanwhile must not pass for a sign of life.
    this.#watch();
    if (link !== this.#link) return;
    this.#noteMessage();
    if (message.type !== 'closing') return this.#handlers.message(link.number, message);
    const reason = String(message.message ?? message.reason).replaceAll('_', ' ');
    const problem = `The gateway closed the connection: ${reason}.`;
    if (message.retry === true) this.reconnect(problem);
    else if (message.reason === 'revoked') this.#tokenEnded(link, problem);
    else this.#end('closed', problem);
  }

  #noteMessage() { this.#lastMessageAt = { monotonic: performance.now(), wall: Date.now() }; }

  /** Gives up a link that is silent, and stops hiding a renewal that is slow. */
  #watch() {
    // The monotonic clock may stand still while a laptop sleeps.
    const silence = Math.max(performance.now() - this.#lastMessageAt.monotonic, Date.now() - this.#lastMessageAt.wall);
    if (this.#link && silence >= SILENCE_MS) {
      this.reconnect('The gateway has gone quiet.');
    } else if (this.#renewal && (silence >= SILENCE_MS || Date.now() >= this.#renewal.deadline)) {
      this.#renewal = null;
      if (!this.#link) this.problem = 'The token has ended, and there is no connection with a new one yet.';
      this.#handlers.changed();
    }
  }
}

/**
 * Doubles, with jitter, so that a restarted gateway is not met by all its clients at once.
 * @param {{first: number, most: number}} range @param {number} tries
 */
function backOff({ first, most }, tries) {
  return Math.min(most, first * 2 ** tries) * (0.5 + Math.random() / 2);
}
