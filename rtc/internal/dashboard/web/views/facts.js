// The lower part of a device's panel: levels, what it is and where, last seen and the strips. Some of it must be fetched.

import { button, definitions, make, setChildren, show } from '../base/dom.js';
import { View } from '../base/view.js';
import { removeDevice } from '../logic/commands.js';
import { factsOf } from '../logic/details.js';
import { deviceOf, nameOf } from '../logic/devices.js';
import { roleAt } from '../logic/roles.js';
import { capital, safeText, spaced } from '../logic/text.js';
import { DAY, duration, exactly, HOUR } from '../logic/time.js';
import { archiveOf, ask, idIn } from '../session/archive.js';
import { strip } from './strip.js';

/** @import { App } from '../base/app.js' */

const REFRESH_DELAY_MS = 1000;
const DETAILS_MS = 15000;
const STRIPS_MS = 300000;
const LOW_PERCENT = 15;

export class Facts extends View {
  /** Fetches all again in a moment. */
  refreshSoon = () => {};

  #id;
  /** @type {{last_seen: number, polled: boolean, configured?: boolean} | undefined} From GET /v1/devices/ID. */ #details;
  #stripsLoaded = false;
  #levels = make('ul', 'levels');
  #info = make('dl', 'info');
  #strips = make('div', 'strips');
  #remove = button('remove plain', 'Remove this device…', () => this.#askToRemove());

  /** @param {App} app @param {string} id */
  constructor(app, id) {
    super(app);
    this.#id = id;
  }

  mount() {
    const { client } = this.app;
    this.append(make('section', '', make('h3', '', 'Device'), this.#levels, this.#info, this.#strips, this.#remove));
    this.refreshSoon = this.delayed(REFRESH_DELAY_MS, () => this.#refresh());
    this.onRemove(client.on('change', ({ changes }) => {
      if (changes.some(({ entity }) => entity === `device/${this.#id}`)) this.refreshSoon();
    }));
    this.onRemove(client.on('recovered', this.refreshSoon));
    // A connection may come back with nothing to recover.
    this.onRemove(client.on('status', (status) => status === 'live' && this.refreshSoon()));
    this.every(DETAILS_MS, () => {
      if (document.hidden) return;
      this.#loadDetails();
      if (!this.#stripsLoaded) this.#loadStrips();
    });
    this.every(STRIPS_MS, () => document.hidden || this.#loadStrips());
    this.#refresh();
  }

  /** A hub does not know how a site watches a device. Where only the hub can be asked, the site is left to refuse. */
  get #onlyHubAnswers() { return this.app.client.welcome?.hub === true || archiveOf(this.app.client).site !== ''; }

  /** A polled device names its driver, except at a gateway so old that it takes commands only directly. */
  get mayBeChecked() {
    const { client, remote } = this.app;
    const mayBePolled = Boolean(deviceOf(client, this.#id)?.driver || remote?.isDirect);
    return this.#details?.polled ?? (this.#onlyHubAnswers && mayBePolled);
  }

  /** A device in the config can be removed only there. */
  get #mayBeRemoved() {
    if (!this.#details) return this.#onlyHubAnswers;
    return !this.#details.polled && !this.#details.configured;
  }

  paint() {
    const { client } = this.app;
    const device = deviceOf(client, this.#id);
    show(this, device);
    if (!device) return;
    setChildren(this.#levels, Object.entries(device.levels ?? {}).map(([name, value]) => level(capital(spaced(name)), value)));
    setChildren(this.#info, [...definitions([['Last seen', this.#lastSeen()]]), ...factsOf(device).map(fact), ...definitions([['Id', device.id]])]);
    show(this.#strips, this.#strips.childElementCount);
    show(this.#remove, roleAt(client, this.#id) === 'admin' && this.#mayBeRemoved);
  }

  #lastSeen() {
    const at = this.#details?.last_seen;
    if (!at) return '';
    const ago = this.app.client.now() - at;
    return ago < HOUR ? exactly(at) : `${duration(ago)} ago`;
  }

  #askToRemove() {
    const device = deviceOf(this.app.client, this.#id);
    if (device && confirm(`Remove ${safeText(nameOf(device))}? It comes back if it reports again.`)) removeDevice(this.app, this.#id);
  }

  #refresh() {
    this.#loadDetails();
    this.#loadStrips();
  }

  /** Gives null if it cannot be had now. @param {string} route under the device's own @param {Record<string, number>} [query] */
  async #read(route, query) {
    const { client } = this.app;
    if (!deviceOf(client, this.#id)) return null;
    const archive = archiveOf(client);
    const path = `/v1/devices/${encodeURIComponent(idIn(archive, this.#id))}${route}`;
    const body = await this.whileMounted(ask(archive, path, query, this.signal).then((reply) => reply.json()).catch(() => null));
    // A hub's answer must not overwrite that of the site, which may have been reached meanwhile.
    return archive.client === archiveOf(client).client ? body : null;
  }

  async #loadDetails() {
    if (this.#onlyHubAnswers) return;
    const details = await this.#read('');
    if (!details) return;
    this.#details = details;
    this.app.repaint();
  }

  async #loadStrips() {
    // The end is left to the gateway: the page's reading of its clock lags, and would cut off the newest change.
    const now = Math.round(archiveOf(this.app.client).client.now());
    const [day, month] = await Promise.all([DAY, 30 * DAY].map((length) => this.#read('/spans', { from: Math.max(0, now - length) })));
    this.#stripsLoaded = Boolean(day && month);
    if (!this.#stripsLoaded) return;
    setChildren(this.#strips, [strip('Last 24 hours', day), strip('Last 30 days', month)]);
    this.app.repaint();
  }
}

/** @param {import('../logic/details.js').Fact} known */
function fact({ label, value, listed }) {
  return make('div', '', make('dt', '', label), make('dd', '', value, listed ? make('span', 'listed', ` Listed as ${listed}`) : ''));
}

/** @param {string} label @param {number} value a percentage */
function level(label, value) {
  const meter = make('meter', { 'max': 100, 'low': LOW_PERCENT + 0.5, 'optimum': 100, value, 'aria-label': label });
  return make('li', '', make('span', '', label), meter, make('span', '', `${value}%`));
}

customElements.define('device-facts', Facts);
