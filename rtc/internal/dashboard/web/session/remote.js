// One site, opened from a hub. The page is given one client with the site's own ids, behind which there are three sources:
//
//   the site itself           while the direct connection is live;
//   what the site last said   after that connection is lost, until the hub's copy is at least as new;
//   the hub's copy            otherwise. Actions then go through the hub.
//
// `#chooseSource` picks one, so that what is shown never goes back. No DOM.

import { NO_PATH } from '../client/failures.js';
import { connect } from '../client/siterelay.js';
import { devicesOf, isNotJoined, needsAttention } from '../logic/devices.js';
import { causeOf, rewordForHub } from '../logic/health.js';
import { okReply } from '../logic/replies.js';
import { isOperator } from '../logic/roles.js';
import { capital, sentence } from '../logic/text.js';
import { roleThroughHub, whyNotThroughHub } from '../logic/through-hub.js';
import { moment } from '../logic/time.js';
import { conditionOf } from '../logic/words.js';
import { httpArchive } from './archive.js';
import { DirectConnection, MARGIN_MS } from './direct.js';
import { HubCopy } from './hub-copy.js';
import { RemoteTrade } from './remote-trade.js';
import { SiteCommands } from './site-commands.js';

/** @import { Client, Device, Occasions, RelayEvent, Status, Welcome } from '../client/siterelay.d.ts' */
/** @import { Archive } from './archive.js' */

const HUB_AWAY = { code: 'hub', message: 'The hub cannot be reached. Without it, this direct connection ends soon.' };

/** @implements {Client} */
export class RemoteSite {
  /** @type {Map<string, RelayEvent>} What the page has been told. */ entities = new Map();
  /** @type {Set<string>} */ unconfirmed = new Set();

  #hub;
  #name;
  #copy;
  #connection;
  #trade;
  #commands;
  /** Whose state is shown: the hub's client, or a direct one, which may have ended. */ #source;
  /** Set while the hub says that the site is not online, and no direct connection says otherwise. */ #allUnconfirmed = false;
  #listeners = new EventTarget();
  #lastSummary = '';

  /** @param {Client} hub before its first snapshot @param {string} name @param {string} token @param {typeof connect} [dial] */
  constructor(hub, name, token, dial = connect) {
    const path = `/v1/sites/${encodeURIComponent(name)}`;
    const iceServers = async () => {
      const reply = await okReply(hub.fetch(`${path}/ice`), hub);
      return (await reply.json()).ice_servers ?? [];
    };
    this.#name = name;
    this.#hub = hub;
    this.#source = hub;
    this.#copy = new HubCopy(hub, name);
    this.#trade = new RemoteTrade(name);
    this.#commands = new SiteCommands(hub, name, () => this.#ways);
    this.#connection = new DirectConnection(() => dial({ token, connectPath: `${path}/connect`, iceServers }), () => hub.now(), {
      opened: (direct) => this.#listenToDirect(direct),
      changed: () => this.#update(),
    });
    hub.on('change', (detail) => this.#hubChanged(detail));
    hub.on('status', () => this.#update());
    hub.on('trade', () => this.#updateTrade());
    this.#passOnEvents(hub);
  }

  /** @returns {Status} */
  get status() {
    if (!this.#showsCopy) return this.#source.transport ? this.#source.status : 'stale';
    const hasCopy = this.#hub.cursor.epoch !== '';
    return hasCopy && this.#hubReachable && !this.#siteInTouch ? 'stale' : this.#hub.status;
  }

  get transport() { return this.#source.transport; }
  get problem() { return this.#showsCopy ? rewordForHub(this.#hub.problem) : this.#source.problem; }
  get problemCode() { return this.#source.problemCode; }
  get cursor() { return this.#source.cursor; }
  get counts() { return this.#source.counts; }
  get isDirect() { return this.#source === this.#direct && this.#direct.transport !== null; }
  /** The first attempt at a direct connection has neither succeeded nor failed yet. */
  get isDialing() { return this.#direct.status === 'connecting' && !this.#direct.problem; }
  get canGet() { return this.isDirect && this.#direct.canGet; }

  get trade() { return this.#trade.rows; }
  get offersTrade() { return this.#direct.offersTrade || this.#hub.offersTrade; }

  /** The hub does not say when it last heard from a site that it has lost. */
  get currentAt() { return this.#showsCopy && !this.#siteInTouch ? 0 : this.#source.currentAt; }

  /** @returns {Welcome | null} */
  get welcome() {
    const { welcome } = this.#hub;
    if (!welcome) return null;
    const ofCopy = this.#showsCopy && this.#siteInTouch ? roleThroughHub(welcome.role, this.#copy.site) : 'viewer';
    const role = (this.isDirect && this.#direct.welcome?.role) || ofCopy;
    const actor = this.#direct.welcome?.actor ?? `${welcome.actor}@hub`;
    return { ...welcome, site: this.#name, hub: false, role, actor };
  }

  get notices() {
    if (!this.isDirect) return [...this.#hub.notices, ...this.#copy.site?.notices ?? []];
    const hubAway = this.#hub.status === 'stale' && !this.#hub.transport;
    return hubAway ? [...this.#direct.notices, HUB_AWAY] : this.#direct.notices;
  }

  /** The hub has no such site, or none for this token. */
  get missing() { return this.#showsCopy && this.#hub.cursor.epoch !== '' && !this.#copy.site; }

  /** The site has been added, and no gateway has spoken for it yet. */
  get notJoined() { return this.#hubReachable && this.#copy.site !== undefined && isNotJoined(this.#copy.site); }

  /** The site is switched off outside its opening hours, or during its maintenance. */
  get resting() { return !this.isDirect && this.#hub.status === 'live' && this.#copy.site?.expected === true; }

  /** The hub has the site as a problem, and no direct connection says otherwise. */
  get lost() { return !this.isDirect && this.#copy.site !== undefined && needsAttention(this.#copy.site); }

  /** Why the state is not current. */
  get cause() {
    if (this.isDirect) return causeOf(this.#direct);
    if (!this.#hubReachable) return causeOf(this.#hub, 'hub');
    return whySiteIsAway(this.#copy.site, this.#hub.now());
  }

  /** Which source the operator is looking at, and why there may be no buttons. */
  get path() {
    if (this.missing || this.notJoined) return '';
    if (this.isDirect) {
      const capped = isOperator(this.#hub) && !isOperator(this.#direct);
      return `Direct connection to the site.${capped ? ' No buttons: its max_role lets the hub’s users only look.' : ''}`;
    }
    if (!this.#showsCopy) return 'This is what the site last said. Connecting again…';
    // An admin who has set up STUN or TURN must be able to see that it does not work.
    if (isOperator(this)) return `Connected through the hub.${this.#direct.problemCode === NO_PATH ? ' No path for a direct connection was found.' : ''}`;
    // Without the hub every attempt fails, and the banner says why.
    const problem = this.#hub.transport ? sentence(this.#direct.problem) : '';
    return `This is the hub’s read-only copy. ${problem || 'Connecting to the site…'}`;
  }

  /** Why an operator of the hub is none here. Empty if they are, and for a viewer. */
  get whyReadOnly() {
    if (!isOperator(this.#hub) || isOperator(this) || this.missing) return '';
    if (this.isDirect) return 'The site lets the hub’s users only look: its max_role is viewer.';
    return whyNotThroughHub(this.#copy.site) || 'The site does not answer, so nothing can be changed just now.';
  }

  /** Whether the gateway knows maintenance for a whole site, and lets the hub's users start it. */
  get takesSiteMaintenance() {
    const { site } = this.#copy;
    return site?.max_role !== 'viewer' && !site?.cannot?.includes('site_maintenance');
  }

  /** Where the site's past is read. A gateway that cannot be asked over the connection leaves only the hub. @returns {Archive} */
  get archive() {
    if (!this.canGet) return httpArchive(this.#hub, this.#name);
    const direct = this.#direct;
    return { client: direct, site: '', fetch: (path) => direct.get(path) };
  }

  devices() { return devicesOf(this); }

  now() { return this.#source.now(); }

  /** @type {Client['on']} */
  on(name, listener) {
    const call = (/** @type {Event} */ event) => listener(/** @type {CustomEvent} */ (event).detail);
    this.#listeners.addEventListener(name, call);
    return () => this.#listeners.removeEventListener(name, call);
  }

  /** @type {Client['command']} */
  command(name, args, options) { return this.#commands.send(name, args, options); }

  /** @type {Client['typing']} */
  typing(room, active) { this.#direct.typing(room, active); }

  /** @type {Client['typists']} */
  typists(room) { return this.#direct.typists(room); }

  /** @type {Client['get']} */
  get(path) { return this.#direct.get(path); }

  /** A site's HTTP routes are out of reach. @type {Client['fetch']} */
  fetch(path, init) { return this.#hub.fetch(path, init); }

  close() { this.#connection.close(); }

  get #direct() { return this.#connection.client; }
  get #showsCopy() { return this.#source === this.#hub; }
  get #hubReachable() { return this.#hub.status === 'live' || this.#hub.status === 'catching-up'; }

  /** Whether the hub's copy follows the site, as far as anything shows. */
  get #siteInTouch() { return this.#copy.siteOnline && !this.#connection.siteMayBeGone; }

  /** The ways by which a command can reach the site now, the best first. */
  get #ways() {
    const direct = this.#direct.status === 'live' ? [this.#direct] : [];
    const hubCarries = this.#hubReachable && !whyNotThroughHub(this.#copy.site);
    return hubCarries ? [...direct, this.#hub] : direct;
  }

  /** @param {Occasions['change']} detail */
  #hubChanged({ changes, source }) {
    const own = this.#copy.apply(changes);
    if (this.#showsCopy) this.#publish({ changes: own, source });
    if (own.length > 0 || changes.some(({ entity }) => entity === `site/${this.#name}`)) this.#update();
  }

  /** @param {Client} direct */
  #listenToDirect(direct) {
    direct.on('change', (detail) => {
      if (direct !== this.#source) return;
      this.#publish(detail);
      this.#updateTrade();
    });
    direct.on('trade', () => this.#updateTrade());
    this.#passOnEvents(direct);
  }

  /** @param {Client} client */
  #passOnEvents(client) {
    for (const name of /** @type {const} */ (['typing', 'recovered', 'skipped'])) {
      client.on(name, (detail) => {
        if (client === this.#source) this.#emit(name, detail);
      });
    }
  }

  #update() {
    if (this.#copy.siteOnline) this.#connection.noteContact(this.#copy.lastContactAt);
    this.#show(this.#chooseSource());
    this.#commands.review();
    this.#updateTrade();
    const summary = JSON.stringify([this.status, this.transport, this.problem, this.notices, this.cause, this.path, this.welcome?.role, this.whyReadOnly]);
    if (summary !== this.#lastSummary) {
      this.#lastSummary = summary;
      this.#emit('status', this.status);
    }
    this.#connection.keepOpen(!this.missing && !this.notJoined);
  }

  #updateTrade() {
    const before = this.trade;
    const live = this.status === 'live';
    const own = this.isDirect ? this.#direct.trade : null;
    // The hub's words on a site that it has lost say why, and whether it is closed. They may come a moment after the loss.
    const hubKnowsItIsAway = !this.isDirect && !this.#copy.siteOnline && this.#trade.claimsNothing(this.#hub.trade);
    if (live && own) this.#trade.fromSite(own);
    else if (hubKnowsItIsAway || (live && !this.#copyLags)) this.#trade.fromHub(this.#hub.trade);
    else this.#trade.doubt(this.#hub.trade, this.now());
    if (this.trade !== before) this.#emit('trade', this.trade);
  }

  /** The hub's verdict would contradict what the site itself shows. */
  get #copyLags() { return this.isDirect && !this.#copy.hasTerminalsOf(this.#direct); }

  #chooseSource() {
    if (this.#direct.status === 'live') return this.#direct;
    if (this.#showsCopy || this.#source.status === 'catching-up') return this.#source;
    return this.#copyMayReplace(this.#source) ? this.#hub : this.#source;
  }

  /** @param {Client} lost a direct connection that is no longer live */
  #copyMayReplace(lost) {
    const { site } = this.#copy;
    const hubLive = this.#hub.status === 'live';
    if (!site) return hubLive;
    const order = this.#copy.compareWith(lost);
    if (order === 'newer') return true;
    if (!hubLive || !this.#siteInTouch) return false;
    // A site turns online only once the hub has caught up with it. Ages are compared, since the two clocks may differ.
    const onlineFor = this.#hub.now() - (site.since ?? 0);
    const lostFor = lost.now() - lost.currentAt;
    return order === 'same' || onlineFor + MARGIN_MS < lostFor;
  }

  /** Tells the page of every entity anew, if the source or the trust in it has changed. @param {Client} source */
  #show(source) {
    const switched = source !== this.#source;
    this.#source = source;
    const allUnconfirmed = !this.isDirect && this.#copy.site !== undefined && !this.#copy.siteOnline;
    if (!switched && allUnconfirmed === this.#allUnconfirmed) return;
    this.#allUnconfirmed = allUnconfirmed;
    const next = this.#showsCopy ? this.#copy.entities : source.entities;
    const names = new Set([...this.entities.keys(), ...next.keys()]);
    const changes = [...names].map((entity) => ({ entity, before: this.entities.get(entity), after: next.get(entity) }));
    this.#publish({ changes, source: 'snapshot' });
    if (switched) this.#emit('recovered', { by: 'snapshot', count: next.size, reason: this.#showsCopy ? 'from_the_hub' : 'from_the_site' });
  }

  /** @param {Occasions['change']} detail */
  #publish(detail) {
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
    return this.#showsCopy ? this.#copy.isUnconfirmed(id) : this.#source.unconfirmed.has(id);
  }

  /** @param {keyof Occasions} name @param {unknown} detail */
  #emit(name, detail) { this.#listeners.dispatchEvent(new CustomEvent(name, { detail })); }
}

/** @param {Device | undefined} site as the hub has it @param {number} now */
function whySiteIsAway(site, now) {
  if (!site || site.state === 'online') return 'The site does not answer.';
  if (isNotJoined(site)) return sentence(site.detail ?? '');
  const since = site.since ? ` since ${moment(site.since, now)}` : '';
  if (site.expected && site.site_maintenance) return `The site has been offline${since}, during its maintenance.`;
  if (site.expected) return `The site has been offline${since}, as expected outside its opening hours.`;
  if (!site.reasons?.length) return 'The hub has no current state of this site yet.';
  return `${capital(conditionOf(site))}${site.state === 'offline' ? since : ''}. ${sentence(site.detail ?? '')}`.trim();
}
