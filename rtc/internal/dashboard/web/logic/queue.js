// The one queue of what the operator has asked for. Each action is done once, or stays here as failed until it is
// dismissed. While the page is not live, actions wait here and not in the client, so they can be replaced or withdrawn.

import { isOperator } from './roles.js';
import { sentence } from './text.js';

/** @import { Client, Result } from '../client/siterelay.d.ts' */

/**
 * @typedef {object} Action
 * @property {string} label What it does and to what, for the operator: "Check now: Bakery receipts".
 * @property {string} key It replaces a waiting action with the same key, and waits for a sent one.
 * @property {string} command
 * @property {() => object} args Asked when it is sent.
 * @property {() => string | undefined} [obstacle] Asked just before that: why it no longer applies, if so, in whole sentences.
 * @property {(result: Result) => void} [onResult] Called at its end, whatever that is, and before the next is sent.
 */

/**
 * @typedef {object} Entry
 * @property {string} label
 * @property {'waiting' | 'sent' | 'failed'} state
 * @property {string} [key] A failure given to `report` has none.
 * @property {number} [askedAt]
 * @property {string} [failure] Whole sentences.
 */

/** @typedef {Entry & {askedAt: number, action: Action, sending: AbortController, timer: ReturnType<typeof setTimeout>}} Pending */

// After this, nobody expects the effect any more.
const MAX_WAIT_MS = 120000;
// An action beyond this number fails at once.
const MAX_PENDING = 256;
// The client's codes for a command that was sent and never answered.
const UNANSWERED = ['timeout', 'closed', 'withdrawn'];

export class ActionQueue {
  #client;
  #changed;
  /** @type {Pending[]} In the order asked. */ #pending = [];
  /** @type {Entry[]} */ #failed = [];

  /** @param {Client} client @param {() => void} changed */
  constructor(client, changed) {
    this.#client = client;
    this.#changed = changed;
    client.on('status', () => this.#sendWhatCanGo());
  }

  /** @returns {readonly Entry[]} */
  get pending() { return this.#pending; }

  /** @returns {readonly Entry[]} */
  get failed() { return this.#failed; }

  /** A site's copy on a hub may be live and have no operator, as when the site is too old to take commands that way. */
  get canSend() { return this.#client.status === 'live' && isOperator(this.#client); }

  /** @param {Action} action */
  add(action) {
    const { label, key } = action;
    /** @type {Pending} */
    const entry = {
      label,
      key,
      action,
      state: 'waiting',
      askedAt: Date.now(),
      sending: new AbortController(),
      timer: setTimeout(() => this.#expire(entry), MAX_WAIT_MS),
    };
    const older = this.#pending.find((other) => other.key === key && other.state === 'waiting');
    this.#pending.push(entry);
    this.#dismiss(key);
    if (older) this.#finish(older, refusal('replaced', 'A later one took its place.'));
    if (this.#pending.length > MAX_PENDING) this.#fail(entry, 'busy', 'Too many actions are waiting.');
    this.#sendWhatCanGo();
  }

  /** Takes a pending action back, or dismisses a failed one. @param {Entry} entry */
  remove(entry) {
    this.#failed = this.#failed.filter((other) => other !== entry);
    const pending = this.#pending.find((other) => other === entry);
    if (pending?.state === 'sent') this.#fail(pending, 'withdrawn', 'It was withdrawn, but had been sent already.');
    else if (pending) this.#finish(pending, refusal('withdrawn', 'It was withdrawn.'));
    this.#sendWhatCanGo();
  }

  /** Withdraws the waiting action with this key, and dismisses its failure. @param {string} key */
  forget(key) {
    for (const entry of [...this.#pending, ...this.#failed]) {
      if (entry.key === key && entry.state !== 'sent') this.remove(entry);
    }
  }

  /** Gives up every pending action. @param {string} why */
  failAll(why) {
    for (const entry of this.#pending) this.#fail(entry, 'closed', why);
  }

  /** Shows failures of what did not go through this queue, or from before this page was loaded. @param {Pick<Entry, 'label' | 'failure'>[]} failures */
  report(failures) {
    for (const { label, failure } of failures) this.#failed.push({ label, failure, state: 'failed' });
    this.#changed();
  }

  /** A later try takes the place of an earlier one's failure. @param {string} [key] */
  #dismiss(key) { this.#failed = this.#failed.filter((entry) => entry.key !== key); }

  #sendWhatCanGo() {
    const { status } = this.#client;
    if (status === 'refused') this.failAll('You were signed out.');
    if (status === 'closed') this.failAll('The connection was closed.');
    if (this.canSend) {
      for (const entry of this.#pending) {
        const isNext = this.#pending.find(({ key }) => key === entry.key) === entry;
        if (entry.state === 'waiting' && isNext) this.#send(entry);
      }
    }
    this.#changed();
  }

  /** @param {Pending} entry */
  async #send(entry) {
    const { action } = entry;
    // A sleeping laptop's timers stand still.
    if (Date.now() - entry.askedAt > MAX_WAIT_MS) return this.#expire(entry);
    const obstacle = action.obstacle?.();
    if (obstacle) return this.#fail(entry, 'conflict', obstacle);
    // From here the client keeps the time, and sends it again after a reconnect.
    clearTimeout(entry.timer);
    entry.state = 'sent';
    const result = await this.#client.command(action.command, action.args(), { signal: entry.sending.signal });
    if (result.ok) {
      this.#dismiss(entry.key);
      this.#finish(entry, result);
    } else {
      this.#fail(entry, result.error.code, sentence(result.error.message));
    }
    this.#sendWhatCanGo();
  }

  /** @param {Pending} entry */
  #expire(entry) { this.#fail(entry, 'expired', 'It could not be sent within two minutes.'); }

  /** @param {Pending} entry @param {string} code @param {string} why */
  #fail(entry, code, why) {
    if (!this.#pending.includes(entry)) return;
    const unknown = entry.state === 'sent' && UNANSWERED.includes(code);
    const failure = `${unknown ? 'It may not have been done.' : 'Not done.'} ${why}`;
    this.#failed.push({ label: entry.label, key: entry.key, state: 'failed', failure });
    this.#finish(entry, refusal(code, why));
  }

  /** @param {Pending} entry @param {Result} result */
  #finish(entry, result) {
    if (!this.#pending.includes(entry)) return;
    this.#pending = this.#pending.filter((other) => other !== entry);
    clearTimeout(entry.timer);
    entry.sending.abort();
    entry.action.onResult?.(result);
    this.#changed();
  }
}

/** @param {string} code @param {string} message @returns {Result} */
const refusal = (code, message) => ({ id: '', ok: false, error: { code, message } });
