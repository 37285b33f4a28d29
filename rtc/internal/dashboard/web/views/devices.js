// The view of one site: the counts, the filters, the list of its devices and the panel.

import { find, setText, show } from '../base/dom.js';
import { deviceOf, devicesOf, LABELS, nameOf, sinceOf, standingOf, stateOf } from '../logic/devices.js';
import { matcher, parameter, setParameters } from '../logic/filter.js';
import { placeFor } from '../logic/order.js';
import { mayAcknowledge } from '../logic/roles.js';
import { whoIs } from '../logic/text.js';
import { age, moment } from '../logic/time.js';
import { ackedBy, explain, placeOf } from '../logic/words.js';
import { acknowledge } from './actions.js';
import { List } from './list.js';
import { Panel, SITE_ROOM } from './panel.js';
import { Summary } from './summary.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */
/** @import { Content } from './row.js' */

export class DevicesView {
  #client;
  #repaint;
  #list;
  #summary;
  #panel;
  #matches = matcher(new URLSearchParams());

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#repaint = repaint;
    this.#summary = new Summary(client, () => this.#filter());
    this.#panel = new Panel(client, repaint);
    this.#list = new List({
      noun: 'device',
      content: (id) => this.#content(id),
      open: (id) => this.#open(id),
      acknowledge: (id) => acknowledge(client, id),
    }, repaint);
    client.on('change', ({ changes }) => {
      for (const { entity } of changes) {
        const id = entity.slice('device/'.length);
        if (entity.startsWith('device/')) this.#place(id, deviceOf(client, id));
      }
    });
    find('#close-panel').addEventListener('click', () => this.#open(''));
    find('#open-site-note').addEventListener('click', () => this.#open(SITE_ROOM));
    addEventListener('popstate', () => this.#followUrl());
    addEventListener('keydown', ({ key }) => {
      if (key === 'Escape' && parameter('device') && !document.querySelector('dialog[open]')) this.#open('');
    });
    this.#followUrl();
  }

  paint() {
    this.#summary.paint();
    this.#list.paint(this.#panel.room);
    this.#panel.paint();
    show(find('#no-match'), this.#list.empty && devicesOf(this.#client).length > 0);
    setText(find('#site-note-preview'), this.#client.entities.get(`note/${SITE_ROOM}`)?.data.text || 'Nothing noted');
  }

  /** @param {string} id @returns {Content | undefined} */
  #content(id) {
    const client = this.#client;
    const device = deviceOf(client, id);
    if (!device) return undefined;
    const standing = standingOf(device);
    const { what, advice } = explain(device, client);
    const state = LABELS[standing === 'expected' ? stateOf(device) : standing];
    const people = ackedBy(device, client.welcome?.actor);
    const typists = client.typists(id);
    const noted = client.entities.get(`note/${id}`)?.data.text ? 'Has a note' : '';
    const until = standing === 'maintenance' && device.maintenance?.until;
    return {
      standing, advice, people,
      what: until ? `${what} until ${moment(until, client.now())}` : what,
      name: nameOf(device),
      place: [placeOf(device), noted].filter(Boolean).join(' · '),
      state: state === what || standing === 'maintenance' ? '' : state,
      age: age(sinceOf(device), client.now()),
      hint: typists.length > 0 ? `${whoIs(typists)} typing…` : '',
      offer: !people && standing !== 'expected' && mayAcknowledge(client, device),
    };
  }

  /** @param {string} id @param {Device | undefined} device */
  #place(id, device) { this.#list.note(id, device && this.#matches(device) ? placeFor(device) : undefined); }

  #filter() {
    this.#matches = matcher(new URLSearchParams(location.search));
    for (const device of devicesOf(this.#client)) this.#place(device.id, device);
    this.#list.startOver();
  }

  /** Opens a room's panel, or closes it with ''. It is a step in the history, for a phone's back button. @param {string} room */
  #open(room) {
    const left = parameter('device');
    if (room !== left) setParameters({ device: room }, 'pushState');
    this.#showPanel();
    this.#panel.paint();
    if (room) find('#panel-title').focus();
    else if (!this.#list.focus(left)) find('#headline').focus();
  }

  #showPanel() {
    const room = parameter('device');
    document.body.classList.toggle('panel-open', room !== '');
    this.#panel.open(room || SITE_ROOM);
    this.#repaint();
  }

  #followUrl() {
    this.#summary.restore();
    this.#filter();
    this.#showPanel();
  }
}
