// A client's devices, site by site. A hub has too many to go through at every paint, so a site's part is made anew only when
// something in it has changed, and whatever was worked out from the other parts still holds. A gateway has one part.

import { countByStanding, deviceOf, standIns, sumCounts } from './devices.js';
import { remembering } from './remembering.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

/** @typedef {Readonly<{site: Device | undefined, devices: Device[]}>} Part It never changes: another takes its place. */

export class Census {
  #client;
  /** @type {Map<string, Map<string, Device>> | null} Each site's devices by id. Null while all must be read again. */ #devices = null;
  /** @type {Map<string, Part>} */ #parts = new Map();
  /** @type {Set<string>} The sites whose parts are out of date. */ #changed = new Set();
  #countsOf = remembering((/** @type {Part} */ part) => countByStanding(standIns(part)));

  /** Without `follow`, it is of one moment. @param {Client} client */
  constructor(client) { this.#client = client; }

  /** Call it before anything that reads the census listens to the client. */
  follow() {
    this.#client.on('change', ({ changes, source }) => {
      if (source === 'snapshot') this.#devices = null;
      for (const { entity, before, after } of changes) this.#read(entity, (after ?? before)?.data);
    });
    // A snapshot names no change where an event is the same but less of it may be seen.
    this.#client.on('recovered', ({ by }) => {
      if (by === 'snapshot') this.#devices = null;
    });
    return this;
  }

  /** @returns {Part[]} */
  get parts() {
    if (!this.#devices) this.#readAll();
    for (const name of this.#changed) {
      const site = this.#client.entities.get(`site/${name}`)?.data;
      const devices = [...this.#devices?.get(name)?.values() ?? []];
      if (site || devices.length > 0) this.#parts.set(name, { site, devices });
      else this.#parts.delete(name);
    }
    this.#changed.clear();
    return [...this.#parts.values()];
  }

  get deviceCount() { return this.parts.reduce((sum, { devices }) => sum + devices.length, 0); }

  /** What a headline counts: a site in trouble stands in for its devices. */
  get counts() { return sumCounts(this.parts.map(this.#countsOf)); }

  #readAll() {
    this.#devices = new Map();
    this.#parts.clear();
    for (const [entity, { data }] of this.#client.entities) this.#read(entity, data);
  }

  /** @param {string} entity @param {Device | undefined} data as it is, or was before its removal */
  #read(entity, data) {
    if (!this.#devices || !data) return;
    if (entity.startsWith('site/')) return void this.#changed.add(data.id);
    // A search may ask for a note, so a note's change is one of its device too.
    const id = entity.slice(entity.indexOf('/') + 1);
    const device = deviceOf(this.#client, id);
    const name = (device ?? data).site ?? '';
    const own = this.#devices.get(name) ?? new Map();
    if (device) own.set(id, device);
    else own.delete(id);
    this.#devices.set(name, own);
    this.#changed.add(name);
  }
}
