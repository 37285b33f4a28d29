// One site, seen from a hub. It is the site's own state while a peer-to-peer connection is live, and otherwise the
// newer of what that connection left and the hub's read-only copy. The page is given one client, with the site's
// own ids, and need not know which. No DOM.

import { connect } from '../client/siterelay.js';
import { devicesOf, needsAttention } from '../logic/devices.js';
import { causeOf, ofHub } from '../logic/health.js';
import { okReply } from '../logic/replies.js';
import { isOperator } from '../logic/roles.js';
import { capital, sentence } from '../logic/text.js';
import { moment } from '../logic/time.js';
import { conditionOf } from '../logic/words.js';
import { SiteCopy } from './copy.js';

/** @import { Change, Client, Occasions, RelayEvent, Status, Welcome } from '../client/siterelay.d.ts' */
/** @import { Archive } from './archive.js' */

const REOPEN_MS = 3000;
// Covers an event's way to the hub, and the error in two clocks' readings.
const MARGIN_MS = 2000;
// How an attempt to connect ended: the hub could not reach the gateway, or the gateway answered and the browser could not.
const GATEWAY_SILENT = 'site_unreachable';
const GATEWAY_ANSWERED = 'no_path';

/** @implements {Client} */
export class RemoteSite {
  /** @type {Map<string, RelayEvent>} What the page has been told. */ entities = new Map();
  /** @type {Set<string>} */ unconfirmed = new Set();

  #hub;
  #name;
  #copy;
  #dial;
  #direct;
  /** Whose state is shown: the hub's, or that of a direct connection, which may have ended. */ #source;
  #listeners = new EventTarget();
  /**
   * When the direct connection last showed that the gateway may be gone, by the hub's clock; 0 once it has been heard since.
   * A hub calls a site online for `site_silence` after its last word, so until then its copy proves nothing.
   */
  #lostAt = 0;
  /** Whether every device is marked as not confirmed, because the hub says that the site is not online. */ #allUnconfirmed = false;
  #announced = '';
  #closed = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #reopenTimer;

  /** @param {Client} hub before its first snapshot @param {string} name @param {string} token @param {typeof connect} [dial] */
  constructor(hub, name, token, dial = connect) {
    const path = `/v1/sites/${encodeURIComponent(name)}`;
    const iceServers = async () => (await (await okReply(hub.fetch(`${path}/ice`), hub)).json()).ice_servers ?? [];
    this.#name = name;
    this.#hub = hub;
    this.#source = hub;
    this.#copy = new SiteCopy(hub, name);
    this.#dial = () => dial({ token, connectPath: `${path}/connect`, iceServers });
    this.#direct = this.#openDirect();

    hub.on('change', ({ changes, source }) => {
      const own = this.#copy.take(changes);
      if (this.#source === hub) this.#tell({ changes: own, source });
      if (own.length > 0 || changes.some(({ entity }) => entity === `site/${name}`)) this.#update();
    });
    hub.on('status', () => this.#update());
    this.#forward(hub);
  }

  /** @returns {Status} */
  get status() {
    if (this.#source !== this.#hub) return this.#source.transport ? this.#source.status : 'stale';
    const { status, cursor } = this.#hub;
    if (cursor.epoch === '' || (status !== 'live' && status !== 'catching-up')) return status;
    return this.#siteOnline && !this.#lostAt ? status : 'stale';
  }

  get transport() { return this.#source.transport; }
  get problem() { return this.#source === this.#hub ? ofHub(this.#hub.problem) : this.#source.problem; }
  get problemCode() { return this.#source.problemCode; }
  get cursor() { return this.#source.cursor; }
  get counts() { return this.#source.counts; }
  get canGet() { return this.#connected && this.#direct.canGet; }

  /** The hub does not say when it last heard from a site that it has lost. */
  get currentAt() { return this.#source !== this.#hub || (this.#siteOnline && !this.#lostAt) ? this.#source.currentAt : 0; }

  /** @returns {Welcome | null} */
  get welcome() {
    const { welcome } = this.#hub;
    if (!welcome) return null;
    const role = (this.#connected && this.#direct.welcome?.role) || 'viewer';
    return { ...welcome, site: this.#name, hub: false, role, actor: this.#direct.welcome?.actor ?? `${welcome.actor}@hub` };
  }

  get notices() {
    if (!this.#connected) return [...this.#hub.notices, ...this.#copy.site?.notices ?? []];
    if (this.#hub.status !== 'stale' || this.#hub.transport) return this.#direct.notices;
    return [...this.#direct.notices, { code: 'hub', message: 'The hub cannot be reached. Without it, this direct connection ends soon.' }];
  }

  /** The hub has no such site, or none for this token. */
  get missing() { return this.#source === this.#hub && this.#hub.cursor.epoch !== '' && !this.#copy.site; }

  /** The site is switched off outside its opening hours. */
  get resting() { return !this.#connected && this.#hub.status === 'live' && this.#copy.site?.expected === true; }

  /** The hub has the site as a problem, and no direct connection says otherwise. */
  get lost() { return !this.#connected && this.#copy.site !== undefined && needsAttention(this.#copy.site); }

  /** Why the state is not current. */
  get cause() {
    if (this.#connected) return causeOf(this.#direct);
    if (this.#hub.status !== 'live' && this.#hub.status !== 'catching-up') return causeOf(this.#hub, 'hub');
    const { site } = this.#copy;
    if (!site || site.state === 'online') return 'The site does not answer.';
    const since = site.since ? ` since ${moment(site.since, this.#hub.now())}` : '';
    if (site.expected) return `The site has been offline${since}, as expected outside its opening hours.`;
    if (!site.reasons?.length) return 'The hub has no current state of this site yet.';
    return `${capital(conditionOf(site))}${site.state === 'offline' ? since : ''}. ${sentence(site.detail ?? '')}`.trim();
  }

  /** Which of the two the operator is looking at, and why there may be no buttons. */
  get path() {
    if (this.missing) return '';
    if (this.#connected) {
      const capped = isOperator(this.#hub) && !isOperator(this.#direct);
      return `Direct connection to the site.${capped ? ' No buttons: its max_role lets the hub’s users only look.' : ''}`;
    }
    if (this.#source !== this.#hub) return 'This is what the site last said. Connecting again…';
    const hubAway = !this.#hub.transport;
    return `This is the hub’s read-only copy. ${(!hubAway && sentence(this.#direct.problem)) || 'Connecting to the site…'}`;
  }

  /** Where the site's past is read. A gateway that cannot be asked over the connection leaves only the hub. @returns {Archive} */
  get archive() {
    if (!this.canGet) return { client: this.#hub, site: this.#name, fetch: (path) => this.#hub.fetch(path) };
    const direct = this.#direct;
    return { client: direct, site: '', fetch: (path) => direct.get(path) };
  }

  devices() { return devicesOf(this); }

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

  /** @type {Client['get']} */
  get(path) { return this.#direct.get(path); }

  /** A site's HTTP routes are out of reach. @type {Client['fetch']} */
  fetch(path, init) { return this.#hub.fetch(path, init); }

  close() {
    this.#closed = true;
    clearTimeout(this.#reopenTimer);
    this.#direct.close();
  }

  get #connected() { return this.#source === this.#direct && this.#direct.transport !== null; }
  get #siteOnline() { return this.#copy.site?.state === 'online'; }

  #openDirect() {
    const direct = this.#dial();
    let [wasLive, lastCode] = [false, ''];
    direct.on('change', (detail) => direct === this.#source && this.#tell(detail));
    direct.on('status', (status) => {
      const code = direct.problemCode === lastCode ? '' : direct.problemCode;
      if (status === 'live') this.#lostAt = 0;
      else if (wasLive || code === GATEWAY_SILENT) this.#lostAt = this.#hub.now();
      if (code === GATEWAY_ANSWERED) this.#trustAnswer(direct);
      [wasLive, lastCode] = [status === 'live', direct.problemCode];
      this.#update();
    });
    this.#forward(direct);
    return direct;
  }

  /** The answer is seconds old by the time that the attempt fails, so the next attempt gets a moment to contradict it. @param {Client} direct */
  #trustAnswer(direct) {
    setTimeout(() => {
      if (direct.problemCode !== GATEWAY_ANSWERED) return;
      this.#lostAt = 0;
      this.#update();
    }, MARGIN_MS);
  }

  /** @param {Client} client */
  #forward(client) {
    for (const occasion of /** @type {const} */ (['typing', 'recovered', 'skipped'])) {
      client.on(occasion, (detail) => client === this.#source && this.#emit(occasion, detail));
    }
  }

  #update() {
    if (this.#siteOnline && this.#lastHeard() > this.#lostAt + MARGIN_MS) this.#lostAt = 0;
    this.#follow(this.#newestSource());
    const summary = JSON.stringify([this.status, this.transport, this.problem, this.notices, this.cause, this.path]);
    if (summary !== this.#announced) {
      this.#announced = summary;
      this.#emit('status', this.status);
    }
    this.#tendDirect();
  }

  /** A site turns online only when the hub has caught up with it. */
  #lastHeard() { return Math.max(this.#copy.heardAt, this.#copy.site?.since ?? 0); }

  #newestSource() {
    const [hub, held] = [this.#hub, this.#source];
    if (this.#direct.status === 'live') return this.#direct;
    if (held === hub || held.status === 'catching-up') return held;
    const { site } = this.#copy;
    if (!site) return hub.status === 'live' ? hub : held;
    const cameBack = this.#siteOnline && (site.since ?? 0) - hub.now() > held.currentAt - held.now() + MARGIN_MS;
    const order = this.#copy.compare(held);
    const copyIsLive = hub.status === 'live' && this.#siteOnline && !this.#lostAt;
    return order === 'ahead' || (copyIsLive && (order === 'level' || cameBack)) ? hub : held;
  }

  /** @param {Client} source */
  #follow(source) {
    const moved = source !== this.#source;
    this.#source = source;
    const allUnconfirmed = !this.#connected && this.#copy.site !== undefined && !this.#siteOnline;
    if (!moved && allUnconfirmed === this.#allUnconfirmed) return;
    this.#allUnconfirmed = allUnconfirmed;
    const next = source === this.#hub ? this.#copy.entities : source.entities;
    const names = new Set([...this.entities.keys(), ...next.keys()]);
    this.#tell({ changes: [...names].map((entity) => ({ entity, before: this.entities.get(entity), after: next.get(entity) })), source: 'snapshot' });
    if (moved) this.#emit('recovered', { by: 'snapshot', count: next.size, reason: source === this.#hub ? 'from_the_hub' : 'from_the_site' });
  }

  /** A refused connection is final, but the token may be given the site again, and a forgotten site may return. */
  #tendDirect() {
    const ended = this.#direct.status === 'refused' || this.#direct.status === 'closed';
    if (this.missing && !ended) this.#direct.close();
    if (!ended || this.missing || this.#closed || this.#reopenTimer) return;
    this.#reopenTimer = setTimeout(() => {
      this.#reopenTimer = undefined;
      this.#direct = this.#openDirect();
      this.#update();
    }, REOPEN_MS);
  }

  /** @param {{changes: Change[], source: Occasions['change']['source']}} detail */
  #tell(detail) {
    if (detail.changes.length === 0) return;
    for (const { entity, after } of detail.changes) {
      if (after) this.entities.set(entity, after);
      else this.entities.delete(entity);
      if (!entity.startsWith('device/')) continue;
      const id = entity.slice('device/'.length);
      if (after && this.#isUnconfirmed(id)) this.unconfirmed.add(id);
      else this.unconfirmed.delete(id);
    }
    this.#emit('change', detail);
  }

  /** @param {string} id */
  #isUnconfirmed(id) {
    if (this.#allUnconfirmed) return true;
    return this.#source === this.#hub ? this.#copy.isUnconfirmed(id) : this.#source.unconfirmed.has(id);
  }

  /** @param {keyof Occasions} name @param {unknown} detail */
  #emit(name, detail) { this.#listeners.dispatchEvent(new CustomEvent(name, { detail })); }
}
