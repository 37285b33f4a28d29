// One site, seen from a hub. It is the site's own state while a peer-to-peer connection is live, and the hub's
// read-only copy until then. The page is given one client, with the site's own ids, and need not know which.

import { connect } from '../client/siterelay.js';
import { read } from './actions.js';
import { sentence } from './health.js';
import { explain } from './words.js';

/** @import { Change, Client, Occasions, RelayEvent, Welcome } from '../client/siterelay.d.ts' */

/** @implements {Client} */
export class RemoteSite {
  #hub;
  #direct;
  #name;
  #source;
  #listeners = new EventTarget();
  /** @type {Map<string, RelayEvent>} */ #copy = new Map();
  /** @type {Map<string, RelayEvent>} What the page has been told. */ entities = new Map();

  /** @param {Client} hub before its first snapshot @param {string} name @param {string} token */
  constructor(hub, name, token) {
    const path = `/v1/sites/${encodeURIComponent(name)}`;
    const iceServers = async () => (await read(hub, `${path}/ice`)).ice_servers ?? [];
    this.#name = name;
    this.#hub = this.#source = hub;
    this.#direct = connect({ token, connectPath: `${path}/connect`, iceServers });

    hub.on('change', ({ changes, source }) => {
      const own = changes.flatMap((change) => this.#localise(change));
      apply(own, this.#copy);
      if (!this.#isDirect) this.#tell({ changes: own, source });
    });
    this.#direct.on('change', (detail) => this.#isDirect && this.#tell(detail));
    for (const client of [hub, this.#direct]) {
      client.on('status', () => this.#choose());
      for (const occasion of /** @type {const} */ (['typing', 'recovered', 'skipped'])) {
        client.on(occasion, (detail) => client === this.#source && this.#emit(occasion, detail));
      }
    }
  }

  get status() { return this.#source.status; }
  get transport() { return this.#source.transport; }
  get problem() { return this.#source.problem; }
  get currentAt() { return this.#source.currentAt; }
  get cursor() { return this.#source.cursor; }
  get counts() { return this.#source.counts; }

  /** @returns {Welcome | null} */
  get welcome() {
    const role = (this.#isDirect && this.#direct.welcome?.role) || 'viewer';
    return this.#hub.welcome && { ...this.#hub.welcome, site: this.#name, role };
  }

  get notices() {
    const site = this.#hub.entities.get(`site/${this.#name}`)?.data;
    if (this.#isDirect || !site || site.state === 'online') return this.#source.notices;
    const { what, advice } = explain(site, this);
    return [...this.#hub.notices, { code: 'site', message: `${what}. ${site.detail || advice}` }];
  }

  /** Which of the two the operator is looking at. */
  get path() {
    if (this.#isDirect) return 'Direct connection to the site.';
    return `This is the hub’s read-only copy. ${sentence(this.#direct.problem) || 'Connecting to the site…'}`;
  }

  devices() {
    return [...this.entities.values()].flatMap(({ type, data }) => (type === 'device.status' ? [data] : []));
  }

  now() { return this.#source.now(); }

  /** @type {Client['on']} */
  on(name, listener) {
    const life = new AbortController();
    this.#listeners.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), life);
    return () => life.abort();
  }

  /** @type {Client['command']} */
  command(name, args) { return this.#direct.command(name, args); }

  /** @type {Client['typing']} */
  typing(room, active) { this.#direct.typing(room, active); }

  /** @type {Client['typists']} */
  typists(room) { return this.#direct.typists(room); }

  /** A site's HTTP routes are out of reach. @type {Client['fetch']} */
  fetch(path, init) { return this.#hub.fetch(path, init); }

  close() { this.#direct.close(); }

  get #isDirect() { return this.#source === this.#direct; }

  #choose() {
    const source = this.#direct.status === 'live' ? this.#direct : this.#hub;
    if (source !== this.#source) {
      this.#source = source;
      const next = this.#isDirect ? this.#direct.entities : this.#copy;
      const names = new Set([...this.entities.keys(), ...next.keys()]);
      const changes = [...names].map((entity) => ({ entity, before: this.entities.get(entity), after: next.get(entity) }));
      this.#tell({ changes, source: 'snapshot' });
    }
    this.#emit('status', this.status);
  }

  /** @param {Occasions['change']} detail */
  #tell(detail) {
    apply(detail.changes, this.entities);
    this.#emit('change', detail);
  }

  /** Gives a hub's change as the site would name it, or nothing if it is another site's. @param {Change} change @returns {Change[]} */
  #localise(change) {
    const prefix = `${this.#name}:`;
    const entity = change.entity.replace(`/${prefix}`, '/');
    if (entity === change.entity) return [];
    const local = (/** @type {string | undefined} */ id) => id?.slice(prefix.length);
    const { after } = change;
    const data = after && { ...after.data, id: local(after.data.id), cause: local(after.data.cause), site: undefined };
    return [{ entity, before: this.#copy.get(entity), after: after && { ...after, entity, data }, event: change.event }];
  }

  /** @param {keyof Occasions} name @param {unknown} detail */
  #emit(name, detail) { this.#listeners.dispatchEvent(new CustomEvent(name, { detail })); }
}

/** @param {Change[]} changes @param {Map<string, RelayEvent>} entities */
function apply(changes, entities) {
  for (const { entity, after } of changes) {
    if (after) entities.set(entity, after);
    else entities.delete(entity);
  }
}
