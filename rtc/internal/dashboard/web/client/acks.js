// What a client tells the gateway about its reading: acks, which are the flow control, and counts for the metrics.

import { listOf } from './shapes.js';

/** @import { Reducer } from './reducer.js' */
/** @import { Message } from './shapes.js' */

const ACK_SPACING_MS = 100;
const ACK_EVERY_EVENTS = 200;

export class Acks {
  #reducer;
  #send;
  #ackedAt = -Infinity;
  #unacked = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} Set while an ack is owed. */ #timer;
  #reported = { duplicates: 0, late: 0, gaps: 0 };

  /** @param {Reducer} reducer @param {(message: Message) => void} send */
  constructor(reducer, send) {
    this.#reducer = reducer;
    this.#send = send;
  }

  /** Call once the reducer has taken a message. @param {Message} message @param {number} now */
  received(message, now) {
    switch (message.type) {
      case 'welcome':
        return this.stop();
      case 'snapshot':
      case 'replay_response':
        return this.#ack();
      case 'events':
        this.#unacked += listOf(message.events).length;
        if (now - this.#ackedAt >= ACK_SPACING_MS || this.#unacked >= ACK_EVERY_EVENTS) return this.#ack();
        this.#timer ??= setTimeout(() => this.#ack(), ACK_SPACING_MS);
        return;
      case 'heartbeat':
        // A hidden tab's timers may run once a minute, while its messages still arrive.
        if (this.#timer !== undefined) this.#ack();
        return this.#report();
    }
  }

  stop() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #ack() {
    this.stop();
    this.#ackedAt = performance.now();
    this.#unacked = 0;
    this.#send({ type: 'ack', seq: this.#reducer.cursor.seq });
  }

  #report() {
    const { duplicates, late, gaps } = this.#reducer.counts;
    const last = this.#reported;
    if (duplicates === last.duplicates && late === last.late && gaps === last.gaps) return;
    this.#reported = { duplicates, late, gaps };
    this.#send({ type: 'stats', duplicates: duplicates - last.duplicates, late: late - last.late, gaps: gaps - last.gaps });
  }
}
