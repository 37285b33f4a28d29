// Turns what one connection receives into messages, in the order of arrival, although inflating is asynchronous.

import { isObject } from './shapes.js';

/** @import { Message } from './shapes.js' */

export const MAX_MESSAGE = 64 * 1024;
// Far more than the gateway sends ahead of an ack.
const MAX_QUEUED = 16384;

export class Inbox {
  #onMessage;
  #onEnd;
  #tail = Promise.resolve();
  #queued = 0;

  /** @param {(message: Message) => void} onMessage @param {(problem: string, code?: string) => void} onEnd */
  constructor(onMessage, onEnd) {
    this.#onMessage = onMessage;
    this.#onEnd = onEnd;
  }

  /** @param {string | ArrayBuffer} data */
  push(data) {
    if (this.#queued >= MAX_QUEUED) return this.#onEnd('Messages came faster than they could be read.');
    this.#enqueue(async () => {
      const message = await decode(data);
      // What cannot be read is skipped. If it held events, the next message shows the gap.
      if (isObject(message)) this.#onMessage(message);
    });
  }

  /** Reports the end after all that came before it, which may say why. @param {string} problem @param {string} [code] */
  end(problem, code) { this.#enqueue(() => this.#onEnd(problem, code)); }

  /** @param {() => void | Promise<void>} step */
  #enqueue(step) {
    this.#queued++;
    this.#tail = this.#tail.then(step)
      .catch((error) => this.#onEnd(`A message could not be handled: ${error}`))
      .finally(() => this.#queued--);
  }
}

/** @param {string | ArrayBuffer} data @returns {Promise<unknown>} */
async function decode(data) {
  try {
    return JSON.parse(typeof data === 'string' ? data : await inflate(data));
  } catch {
    return null;
  }
}

/** @param {ArrayBuffer} packed */
async function inflate(packed) {
  if (packed.byteLength > MAX_MESSAGE) throw new RangeError('message over 64 KiB');
  const { readable, writable } = new DecompressionStream('deflate-raw');
  const writer = writable.getWriter();
  // The reader fails too when writing does.
  writer.write(new Uint8Array(packed)).then(() => writer.close()).catch(() => {});
  const reader = readable.getReader();
  const decoder = new TextDecoder();
  let text = '';
  let size = 0;
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return text + decoder.decode();
    size += value.byteLength;
    if (size > MAX_MESSAGE) {
      await reader.cancel();
      throw new RangeError('message inflates to over 64 KiB');
    }
    text += decoder.decode(value, { stream: true });
  }
}
