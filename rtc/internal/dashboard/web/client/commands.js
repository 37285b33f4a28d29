// Commands that await their result. Sending one again is safe, because the gateway knows it by its id.

import { MAX_MESSAGE } from './inbox.js';

/** @import { CommandOptions, Result } from './siterelay.d.ts' */
/** @import { Message } from './shapes.js' */

// Well inside the gateway's dedupe window, and soon enough that the sender still expects the effect.
export const GIVE_UP_MS = 120000;
const MAX_WAITING = 256;
const ASK_AGAIN_MS = 2000;
// These hold for every try. Any other refusal says nothing of an earlier one.
const VERDICTS = ['forbidden', 'invalid', 'not_found', 'conflict'];

/**
 * @typedef {object} Waiting
 * @property {Message} message
 * @property {(result: Result) => void} finish
 * @property {boolean} inDoubt An earlier try may have been done.
 * @property {ReturnType<typeof setTimeout>} [retry]
 */

export class Commands {
  #transmit;
  #closed = false;
  /** @type {Map<string, Waiting>} */
  #waiting = new Map();

  /** @param {(message: Message) => void} transmit */
  constructor(transmit) { this.#transmit = transmit; }

  /** @param {string} name @param {object} args @param {CommandOptions} [options] @returns {Promise<Result>} */
  async send(name, args, { signal, id = randomId(), repeat = false } = {}) {
    const message = { type: 'command', id, name, args };
    const withdrawn = failure(id, 'withdrawn', 'The command was withdrawn.');
    if (signal?.aborted) return withdrawn;
    if (this.#closed) return failure(id, 'closed', 'The connection is closed.');
    if (this.#waiting.has(id)) return failure(id, 'busy', 'A command with this id is waiting already.');
    if (this.#waiting.size >= MAX_WAITING) return failure(id, 'busy', 'Too many commands are waiting for the gateway.');
    if (new Blob([JSON.stringify(message)]).size > MAX_MESSAGE) return failure(id, 'invalid', 'The command is over 64 KiB.');
    return new Promise((resolve) => {
      const finish = (/** @type {Result} */ result) => {
        clearTimeout(timer);
        clearTimeout(this.#waiting.get(id)?.retry);
        signal?.removeEventListener('abort', withdraw);
        this.#waiting.delete(id);
        resolve(result);
      };
      const withdraw = () => finish(withdrawn);
      signal?.addEventListener('abort', withdraw);
      const timer = setTimeout(finish, GIVE_UP_MS, failure(id, 'timeout', 'The gateway did not answer.'));
      this.#waiting.set(id, { message, finish, inDoubt: repeat });
      this.#transmit(message);
    });
  }

  /** @param {Message} result */
  takeResult({ id, ok, seq, error }) {
    const outcome = ok === true
      ? { id, ok, seq }
      : failure(id, String(error?.code ?? 'invalid'), String(error?.message ?? 'The gateway refused.'));
    const waiting = this.#waiting.get(id);
    if (!waiting) return;
    waiting.inDoubt ||= error?.code === 'outcome_unknown';
    if (ok === true || !waiting.inDoubt || VERDICTS.includes(error?.code)) return waiting.finish(outcome);
    // Only the gateway can say what became of the earlier try.
    clearTimeout(waiting.retry);
    waiting.retry = setTimeout(this.#transmit, ASK_AGAIN_MS, waiting.message);
  }

  /** @param {boolean} afterLoss whether there was a connection before this one */
  resend(afterLoss) {
    for (const waiting of this.#waiting.values()) {
      clearTimeout(waiting.retry);
      waiting.inDoubt ||= afterLoss;
      this.#transmit(waiting.message);
    }
  }

  abandon() {
    this.#closed = true;
    for (const [id, { finish }] of this.#waiting) finish(failure(id, 'closed', 'The connection is closed.'));
  }
}

/** @param {string} id @param {string} code @param {string} message @returns {Result} */
function failure(id, code, message) {
  return { id, ok: false, error: { code, message } };
}

/** crypto.randomUUID is missing on a plain-HTTP page. */
export function randomId() {
  return crypto.getRandomValues(new BigUint64Array(2)).reduce((text, n) => text + n.toString(36), '');
}
