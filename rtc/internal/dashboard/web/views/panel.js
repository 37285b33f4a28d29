// The side panel: the device that the URL names, or else the site's note. Another device gets a new panel.

import { button, idOf, make, setText, show, showText } from '../base/dom.js';
import { link } from '../base/link.js';
import { View } from '../base/view.js';
import { deviceOf, nameOf } from '../logic/devices.js';
import { SITE_ROOM } from '../logic/notes.js';
import { isSeller, whyReadOnly } from '../logic/roles.js';
import { placeOf } from '../logic/words.js';
import { Condition } from './condition.js';
import { Facts } from './facts.js';
import { Fields } from './fields.js';
import { NoteEditor } from './note-editor.js';
import { maySeeSettings } from './settings-page.js';
import { Timeline } from './timeline.js';

export class Panel extends View {
  #room = this.app.router.get('device') || SITE_ROOM;
  /** A wide screen shows the site's note unasked. A phone shows a panel only once it is opened. */
  #opened = this.app.router.get('device') !== '';
  #forSeller = isSeller(this.app.client);
  #title = make('h2', { class: 'panel-title', tabindex: -1 });
  #subtitle = make('p', 'quiet');
  #settings = link(this.app.router, { page: 'settings', section: 'device', item: this.#room }, 'button device-settings', 'Settings of this device');
  #readOnly = make('p', { class: 'read-only quiet', role: 'status' });
  #onHub = this.app.client.welcome?.hub === true;

  mount() {
    const { app } = this;
    const room = this.#room;
    const isSiteNote = room === SITE_ROOM;
    if (isSiteNote && this.#forSeller) return this.#mountWithoutNote();
    const close = () => app.router.close('device');
    const closer = button({ 'class': 'close close-panel', 'aria-label': 'Close the panel' }, '', close);
    const heading = make('div', 'heading', make('div', '', this.#title, this.#subtitle), this.#opened ? closer : '');
    const note = new NoteEditor(app, room);
    const facts = new Facts(app, room);
    const parts = isSiteNote ? [this.#readOnly, note] : [new Condition(app, room, facts), this.#readOnly, note, facts, new Fields(app, room), this.#onHub ? toSite(room) : this.#settings];
    const panel = make('section', { 'class': 'panel', 'aria-labelledby': idOf(this.#title) }, heading, ...parts, new Timeline(app, room));
    panel.classList.toggle('site', isSiteNote);
    panel.classList.toggle('opened', this.#opened);
    this.append(panel);
    this.listen(window, 'keydown', ({ key, isComposing }) => {
      if (key === 'Escape' && !isComposing && !document.querySelector('dialog[open]')) close();
    });
  }

  /** A seller has no site note, so the panel waits for a device. */
  #mountWithoutNote() {
    const heading = make('div', 'heading', make('div', '', this.#title, this.#subtitle));
    this.append(make('section', { 'class': 'panel site', 'aria-labelledby': idOf(this.#title) }, heading));
    if (this.#opened) this.app.router.close('device');
  }

  takeFocus() {
    if (this.#opened) this.#title.focus();
  }

  paint() {
    const { client } = this.app;
    // An admin may change a sign-in's groups while its page is open.
    if (this.#forSeller !== isSeller(client)) return this.replaceWith(new Panel(this.app));
    showText(this.#readOnly, whyReadOnly(client, this.#room));
    if (this.#room === SITE_ROOM && this.#forSeller) return this.#setHeading('Your devices', 'Choose one to see its details, its note and its history.');
    if (this.#room === SITE_ROOM) return this.#setHeading('Site note', 'For everyone who works here');
    const device = deviceOf(client, this.#room);
    show(this.#settings, device && maySeeSettings(this.app) && !this.app.remote);
    if (device) return this.#setHeading(nameOf(device), placeOf(device));
    const gone = this.#forSeller ? 'This device is not among yours.' : 'This device is not on the gateway any more.';
    this.#setHeading(this.#room, client.cursor.epoch ? gone : '');
  }

  /** @param {string} title @param {string} subtitle */
  #setHeading(title, subtitle) {
    setText(this.#title, title);
    showText(this.#subtitle, subtitle);
  }
}

/** A link from a hub's list to the device at its site. Another site is another page load. @param {string} id as SITE:ID */
function toSite(id) {
  const [site, device = ''] = id.split(':');
  return make('a', { class: 'button device-settings', href: `?${new URLSearchParams({ site, device })}` }, `Open ${site}`);
}

customElements.define('side-panel', Panel);
