// The lower part of a device's panel: levels, model, last seen and the strips. Some of it must be fetched.

import { definitions, find, make, onceAfter, setAttribute, setChildren, show } from '../base/dom.js';
import { capital, spaced } from '../logic/text.js';
import { DAY, duration, exactly, HOUR } from '../logic/time.js';
import { archiveOf, ask, idIn } from '../session/archive.js';
import { strip } from './strip.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

const LAST_SEEN_MS = 15000;
const STRIPS_MS = 300000;
const LOW_PERCENT = 15;

export class Facts {
  #client;
  #repaint;
  #archive;
  #id = '';
  #lastSeen = 0;
  /** @type {boolean | undefined} Whether the gateway asks this device, and so can be told to check it now. */ #polled;

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#repaint = repaint;
    this.#archive = archiveOf(client);
    const soon = onceAfter(1000, () => this.refresh());
    client.on('change', ({ changes }) => changes.some(({ entity }) => entity === `device/${this.#id}`) && soon());
    client.on('recovered', () => {
      this.#archive = archiveOf(client);
      soon();
    });
    setInterval(() => document.hidden || this.#loadLastSeen(), LAST_SEEN_MS);
    setInterval(() => document.hidden || this.#loadStrips(), STRIPS_MS);
  }

  // A hub cannot tell which devices a site polls. Where only the hub can be asked, the site is left to say no.
  get mayBePolled() { return this.#polled ?? this.#archive.site !== ''; }
  get mayBePushed() { return this.#polled === undefined ? this.#archive.site !== '' : !this.#polled; }

  /** @param {string} id empty for none */
  open(id) {
    this.#id = id;
    this.#lastSeen = 0;
    this.#polled = undefined;
    this.#archive = archiveOf(this.#client);
    find('#strips').replaceChildren();
    this.refresh();
  }

  refresh() { return Promise.all([this.#loadLastSeen(), this.#loadStrips()]); }

  /** @param {Device} device */
  paint(device) {
    const levels = Object.entries(device.levels ?? {}).map(([name, value]) => {
      const label = capital(spaced(name));
      const meter = Object.assign(make('meter', ''), { max: 100, low: LOW_PERCENT + 0.5, optimum: 100, value });
      setAttribute(meter, 'aria-label', label);
      return make('li', '', make('span', '', label), meter, make('span', '', `${value}%`));
    });
    setChildren(find('#levels'), levels);
    const ago = this.#client.now() - this.#lastSeen;
    const lastSeen = ago < HOUR ? exactly(this.#lastSeen) : `${duration(ago)} ago`;
    setChildren(find('#info'), definitions([
      ['Last seen', this.#lastSeen ? lastSeen : ''],
      ...Object.entries({ model: '', firmware: '', ...device.info }).map(([name, value]) => [capital(spaced(name)), value]),
      ['Id', device.id],
    ]));
    show(find('#strips'), find('#strips').childElementCount);
  }

  /** Gives null if the gateway cannot say, or another device has been opened since. @param {string} route @param {Record<string, number>} [query] */
  async #read(route, query) {
    const [id, archive] = [this.#id, this.#archive];
    if (!this.#client.entities.has(`device/${id}`)) return null;
    const reply = await ask(archive, `/v1/devices/${encodeURIComponent(idIn(archive, id))}${route}`, query).then((found) => found.json()).catch(() => null);
    this.#repaint();
    return id === this.#id && archive.client === this.#archive.client ? reply : null;
  }

  async #loadLastSeen() {
    const reply = this.#archive.site ? null : await this.#read('');
    if (!reply) return;
    this.#lastSeen = reply.last_seen;
    this.#polled = reply.polled;
  }

  async #loadStrips() {
    // The end is left to the gateway: the page's reading of its clock lags, and would cut off the newest change.
    const now = Math.round(this.#archive.client.now());
    const [day, month] = await Promise.all([DAY, 30 * DAY].map((length) => this.#read('/spans', { from: Math.max(0, now - length) })));
    if (day && month) setChildren(find('#strips'), [strip('Last 24 hours', day), strip('Last 30 days', month)]);
  }
}
