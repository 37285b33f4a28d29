// Sends a command to a site of a hub: directly while that works, and otherwise through the hub. If its way is lost, the command
// takes the other under the same id, by which the site knows a repeat. No DOM.

import { GIVE_UP_MS, randomId } from '../client/commands.js';

/** @import { Client, CommandOptions, Result } from '../client/siterelay.d.ts' */

export class SiteCommands {
  #hub;
  #site;
  #ways;
  /** @type {Set<{way: Client, leave: () => void}>} */ #tries = new Set();

  /** @param {Client} hub @param {string} site @param {() => Client[]} ways those that work now, the best first */
  constructor(hub, site, ways) {
    this.#hub = hub;
    this.#site = site;
    this.#ways = ways;
  }

  /** Call it when the ways may have changed. With none left, a command waits where it is. */
  review() {
    const ways = this.#ways();
    for (const { way, leave } of this.#tries) {
      if (ways.length > 0 && !ways.includes(way)) leave();
    }
  }

  /** @param {string} name @param {object} args in the site's own ids @param {CommandOptions} [options] @returns {Promise<Result>} */
  async send(name, args, { signal, id = randomId(), repeat = false } = {}) {
    const ending = new AbortController();
    const withdraw = () => ending.abort('withdrawn');
    if (signal?.aborted) withdraw();
    signal?.addEventListener('abort', withdraw);
    // Each way keeps its own time, which must not add up.
    const timer = setTimeout(() => ending.abort('timeout'), GIVE_UP_MS);
    let result = await this.#try(name, args, { id, repeat, signal: ending.signal });
    while (!result) result = await this.#try(name, args, { id, repeat: true, signal: ending.signal });
    clearTimeout(timer);
    signal?.removeEventListener('abort', withdraw);
    const timedOut = !result.ok && ending.signal.reason === 'timeout';
    return timedOut ? { id, ok: false, error: { code: 'timeout', message: 'The site did not answer.' } } : result;
  }

  /** Gives nothing if the way was lost before its answer. @param {string} name @param {object} args @param {Required<CommandOptions>} options */
  async #try(name, args, options) {
    const [way = this.#hub] = this.#ways();
    const stop = new AbortController();
    const current = { way, leave: () => stop.abort('lost') };
    if (options.signal.aborted) stop.abort();
    options.signal.addEventListener('abort', () => stop.abort(), { signal: stop.signal });
    this.#tries.add(current);
    const result = await way.command(name, way === this.#hub ? this.#forHub(name, args) : args, { ...options, signal: stop.signal });
    this.#tries.delete(current);
    const unanswered = !result.ok && ['withdrawn', 'closed'].includes(result.error.code);
    return unanswered && stop.signal.reason === 'lost' ? undefined : result;
  }

  /** @param {string} name @param {{device?: string, room?: string}} args */
  #forHub(name, args) {
    const site = this.#site;
    if (name.startsWith('site_')) return { ...args, site };
    return args.room === undefined ? { ...args, device: `${site}:${args.device}` } : { ...args, room: `${site}:${args.room}` };
  }
}
