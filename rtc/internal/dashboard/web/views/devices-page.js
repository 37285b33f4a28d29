// The devices of one site, or of all a hub's sites: the verdict, the headline, the filters and the list.

import { make, setText, show } from '../base/dom.js';
import { link } from '../base/link.js';
import { View } from '../base/view.js';
import { acknowledge } from '../logic/commands.js';
import { deviceOf, hasNote, LABELS, nameOf, sinceOf, standingOf } from '../logic/devices.js';
import { filtersOf, matcher, ranker, whyFound } from '../logic/filter.js';
import { headlineOf } from '../logic/health.js';
import { SITE_ROOM } from '../logic/notes.js';
import { placeFor } from '../logic/order.js';
import { actorAtSite, isSeller, mayAcknowledge } from '../logic/roles.js';
import { age, moment } from '../logic/time.js';
import { ackedBy, explain, HAS_NOTE, placeOf, shownState, typingHint } from '../logic/words.js';
import { Filters } from './filters.js';
import { List } from './list.js';
import { noMatch, Search } from './search.js';
import { maySeeSettings } from './settings-page.js';
import { SiteMaintenanceNotice } from './site-maintenance.js';
import { Trade } from './trade.js';

/** @import { Device, TradeRow } from '../client/siterelay.d.ts' */
/** @import { Content } from './row.js' */

export class DevicesPage extends View {
  /** The filters that the list was last made with, and the device that was open then. */
  #applied = { filters: '', device: '' };
  #matches = matcher(new URLSearchParams());
  #relevanceOf = ranker('');
  #onHub = this.app.client.welcome?.hub === true;
  #trade = new Trade(this.app, { tiles: !this.#onHub, open: (row, opener) => this.#openVerdict(row, opener) });
  /** @type {{device: string, opener: HTMLElement} | undefined} The verdict that the panel was opened from. */ #openedFrom;
  #headline = make('h2', { class: 'headline', tabindex: -1 });
  #list = new List(this.app, this.#headline, {
    noun: 'device',
    content: (id) => this.#content(id),
    open: (id) => this.app.router.open('device', id),
    acknowledge: (id) => acknowledge(this.app, id),
  });

  #search = new Search(this.app, () => this.#list.openFirst());
  #notePreview = make('span', '');
  #siteNote = make('button', 'open-site-note', make('strong', '', 'Site note'), ' ', this.#notePreview);
  #noMatch = noMatch(this.#search);
  #advice = make('p', '');
  #toGuide = link(this.app.router, { page: 'settings', section: 'guide' }, { 'class': 'button primary', 'data-opens': 'guide' }, 'Set up this site');
  #empty = make('div', 'empty blank', this.#advice, this.#toGuide);

  mount() {
    const { client, router } = this.app;
    this.#siteNote.addEventListener('click', () => router.open('device', SITE_ROOM));
    this.#applied = { filters: filtersOf(router.query), device: router.get('device') };
    this.classList.toggle('all-sites', this.#onHub);
    this.#placeAll();
    this.append(new SiteMaintenanceNotice(this.app), this.#trade, this.#headline, new Filters(this.app, this.#search), this.#siteNote, this.#list, this.#noMatch, this.#empty);

    this.onRemove(client.on('change', ({ changes }) => {
      // A search may ask for a note, so a note's change can move its device too.
      for (const { entity } of changes) {
        const id = entity.slice(entity.indexOf('/') + 1);
        this.#place(id, deviceOf(client, id));
      }
    }));
    this.onRemove(router.onChange(() => this.#followUrl()));
  }

  paint() {
    const { client, census, router } = this.app;
    const hasDevices = census.deviceCount > 0;
    this.classList.toggle('under-panel', router.get('device') !== '');
    setText(this.#headline, headlineOf(client, census));
    setText(this.#notePreview, client.entities.get(`note/${SITE_ROOM}`)?.data.text || 'Nothing noted');
    show(this.#empty, client.cursor.epoch !== '' && !hasDevices);
    const maySetUp = maySeeSettings(this.app) && !this.app.remote && !this.#onHub;
    setText(this.#advice, this.#adviceWhenEmpty(maySetUp));
    show(this.#siteNote, !isSeller(client) && !this.#onHub);
    show(this.#toGuide, maySetUp);
    show(this.#noMatch, hasDevices && this.#list.matchesNothing);
  }

  /** @param {boolean} maySetUp */
  #adviceWhenEmpty(maySetUp) {
    if (this.app.remote?.notJoined) return 'Its devices appear here once its gateway has joined, with “siterelay join” and the shop’s code.';
    if (isSeller(this.app.client)) return 'No device is in your groups yet. Ask the site’s manager to add yours.';
    if (this.#onHub) return 'The devices of all your shops appear here, as soon as a shop has joined and has some.';
    if (maySetUp) return 'Nothing is watched yet. A short guide takes you through devices, opening hours and alerts.';
    return 'Devices appear here as soon as an admin adds them in the gateway’s settings.';
  }

  /** Opening and closing a device leaves the list alone, so that its rows and scroll position stay. */
  #followUrl() {
    const { router } = this.app;
    const before = this.#applied;
    this.#applied = { filters: filtersOf(router.query), device: router.get('device') };
    if (this.#applied.filters !== before.filters) {
      this.#placeAll();
      this.#list.sortSoon();
    }
    if (!before.device || this.#applied.device) return;
    // The panel was closed. On a phone the list is hidden until it is painted, and could not take the focus.
    this.paint();
    if (before.device === SITE_ROOM) this.#siteNote.focus();
    else if (before.device === this.#openedFrom?.device) this.#openedFrom.opener.focus();
    else this.#list.focusRow(before.device);
    this.#openedFrom = undefined;
    if (!this.contains(document.activeElement)) this.#headline.focus();
  }

  /** Opens the device that causes a verdict. A group with none lists its devices, or all again. @param {TradeRow} row @param {HTMLElement} opener */
  #openVerdict({ group, because: [device] }, opener) {
    const { router } = this.app;
    if (!device) return router.set({ group: router.get('group') === group ? '' : group });
    this.#openedFrom = { device, opener };
    router.open('device', device);
  }

  #placeAll() {
    const { client, census, router } = this.app;
    this.#matches = matcher(router.query, client);
    this.#relevanceOf = ranker(router.get('q'));
    for (const { devices } of census.parts) {
      for (const device of devices) this.#place(device.id, device);
    }
  }

  /** @param {string} id @param {Device | undefined} device */
  #place(id, device) {
    if (!device || !this.#matches(device)) return this.#list.place(id, undefined);
    const { rank, name } = placeFor(device);
    this.#list.place(id, { id, rank, name, site: device.site, relevance: this.#relevanceOf(device) });
  }

  /** @param {string} id @returns {Content | undefined} */
  #content(id) {
    const { client } = this.app;
    const device = deviceOf(client, id);
    if (!device) return undefined;
    const standing = standingOf(device);
    const { what, advice } = explain(device, client);
    const state = shownState(device);
    const people = ackedBy(device, actorAtSite(client));
    const until = standing === 'maintenance' && device.maintenance?.until;
    return {
      standing,
      name: nameOf(device),
      place: [placeOf(device), hasNote(client, id) && HAS_NOTE].filter(Boolean).join(' · '),
      match: whyFound(this.app.router.get('q'), device, client),
      what: until ? `${what} until ${moment(until, client.now())}` : what,
      advice,
      state: state === what || state === LABELS.maintenance ? '' : state,
      age: age(sinceOf(device), client.now()),
      people,
      hint: typingHint(client.typists(id)),
      mayAcknowledge: !people && standing !== 'expected' && mayAcknowledge(client, device),
    };
  }
}

customElements.define('devices-page', DevicesPage);
