// Who is typing where. Every method takes the local monotonic time, so there is no clock or timer in here.

import { isName, isObject, isWelcome, listOf } from './shapes.js';

/** @import { Message } from './shapes.js' */

// About a minute of heartbeats. Two clocks drift, so the best sample of last week is no longer the best.
const CLOCK_SAMPLES = 30;
// An ended lease is kept this long, so that a delayed older frame cannot bring it back.
const KEEP_ENDED_MS = 60000;
const MAX_LEASES = 4096;

export class Leases {
  #link = 0;
  /** @type {number[]} Gateway clock minus local time. Delay only lowers one, so the highest is the best. */
  #offsets = [];
  /** @type {Map<string, {room: string, actor: string, expires: number, frame: number}>} */
  #leases = new Map();

  /** @param {number} link @param {Message} message @param {number} now */
  receive(link, message, now) {
    if (link > this.#link && isWelcome(message)) {
      this.#link = link;
      this.#offsets = [];
      this.#leases.clear();
    }
    if (link !== this.#link || !Number.isFinite(message.clock)) return;
    if (message.type === 'leases') this.#take(message);
    if (message.type !== 'welcome' && message.type !== 'heartbeat') return;
    this.#offsets = [...this.#offsets.slice(1 - CLOCK_SAMPLES), message.clock - now];
    const horizon = this.gatewayClock(now) - KEEP_ENDED_MS;
    for (const [key, lease] of this.#leases) {
      if (Math.max(lease.expires, lease.frame) < horizon) this.#leases.delete(key);
    }
  }

  /** @param {number} now */
  gatewayClock(now) { return now + Math.max(...this.#offsets); }

  /** @param {string} room @param {number} now */
  typists(room, now) {
    return this.#running(now).filter((lease) => lease.room === room).map((lease) => lease.actor).sort();
  }

  /** Milliseconds until a lease next runs out, or null if none is running. @param {number} now */
  nextExpiry(now) {
    const ends = this.#running(now).map((lease) => lease.expires);
    return ends.length > 0 ? Math.min(...ends) - this.gatewayClock(now) : null;
  }

  /** @param {number} now */
  #running(now) {
    if (this.#offsets.length === 0) return [];
    const clock = this.gatewayClock(now);
    // A stop is recognised by its own frame, in case the estimate of the clock is behind.
    return [...this.#leases.values()].filter((lease) => lease.expires > clock && lease.expires > lease.frame);
  }

  /** @param {Message} frame */
  #take(frame) {
    for (const lease of listOf(frame.leases)) {
      if (!isObject(lease) || !isName(lease.room) || !isName(lease.actor) || !Number.isFinite(lease.expires)) continue;
      const { room, actor, expires } = lease;
      const key = `${room}\n${actor}`;
      const held = this.#leases.get(key);
      if (held ? frame.clock > held.frame : this.#leases.size < MAX_LEASES) {
        this.#leases.set(key, { room, actor, expires, frame: frame.clock });
      }
    }
  }
}
