// The side panel: one device, or the site when none is open.

import { find, make, onPress, setAttribute, setChildren, setText, show, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { toast } from '../base/toast.js';
import { deviceOf, isProblem, LABELS, nameOf, readingOf, sinceOf, standingOf, stateOf } from '../logic/devices.js';
import { isAdmin, isOperator, mayAcknowledge } from '../logic/roles.js';
import { capital, safeText } from '../logic/text.js';
import { age, MINUTE, moment } from '../logic/time.js';
import { conditionOf, explain, placeOf, reasonsOf } from '../logic/words.js';
import { acknowledge, perform } from './actions.js';
import { Facts } from './facts.js';
import { MaintenanceDialog } from './maintenance.js';
import { NoteEditor } from './note.js';
import { Timeline } from './timeline.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

export const SITE_ROOM = 'site';

export class Panel {
  room = '';

  #client;
  #note;
  #facts;
  #timeline;

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#note = new NoteEditor(client, repaint);
    this.#facts = new Facts(client, repaint);
    this.#timeline = new Timeline(client, repaint);
    const maintenance = new MaintenanceDialog(client);
    onPress(find('#ack'), () => acknowledge(client, this.room));
    onPress(find('#check'), async () => {
      if (!await perform(client, 'device.check', { device: this.room })) return;
      toast('Checking. Any change shows here by itself.');
      setTimeout(() => this.#facts.refresh(), 1500);
    });
    onPress(find('#maintain'), () => {
      const device = this.#device;
      if (device?.maintenance) return perform(client, 'maintenance.end', { device: device.id });
      return device && maintenance.open(device);
    });
    onPress(find('#remove'), () => {
      const device = this.#device;
      const sure = device && confirm(`Remove ${safeText(nameOf(device))}? It comes back if it reports again.`);
      return sure && perform(client, 'device.remove', { device: device.id });
    });
  }

  /** @param {string} room a device's id, or SITE_ROOM */
  open(room) {
    if (room === this.room) return;
    this.room = room;
    this.#note.open(room);
    this.#facts.open(room === SITE_ROOM ? '' : room);
    this.#timeline.open(room);
    find('#panel').scrollTop = 0;
  }

  paint() {
    const device = this.#device;
    const isSite = this.room === SITE_ROOM;
    const missing = this.#client.cursor.epoch ? 'This device is not on the gateway any more.' : '';
    setText(find('#panel-title'), isSite ? 'Site note' : nameOf(device ?? { id: this.room, state: 'unknown' }));
    showText(find('#panel-place'), isSite ? 'For everyone who works here' : device ? placeOf(device) : missing);
    find('#panel').classList.toggle('site', isSite);
    show(find('#condition'), device);
    show(find('#facts'), device);
    this.#note.paint(isSite || Boolean(device));
    this.#timeline.paint();
    if (!device) return;
    this.#paintCondition(device);
    this.#paintButtons(device);
    this.#facts.paint(device);
  }

  get #device() { return deviceOf(this.#client, this.room); }

  /** @param {Device} device */
  #paintCondition(device) {
    const now = this.#client.now();
    const standing = standingOf(device);
    const { what, advice } = explain(device, this.#client);
    const { maintenance } = device;
    const since = sinceOf(device);
    const label = LABELS[standing === 'expected' ? stateOf(device) : standing];
    const lead = this.#client.status === 'live' || device.unconfirmed ? label : `Last known: ${label}`;
    const lasted = since ? `since ${moment(since, now)}${now - since < MINUTE ? '' : `, ${age(since, now)}`}` : '';
    setAttribute(find('#condition'), 'data-standing', standing);
    setChildren(find('#state'), [icon(standing), make('strong', '', lead), make('span', '', lasted)]);

    const reasons = isProblem(standing) && !device.cause && !device.last_known ? reasonsOf(readingOf(device)) : [];
    const items = reasons.length > 0 ? reasons : [{ words: what === label || maintenance ? '' : what, advice }];
    setChildren(find('#reasons'), items.filter((item) => item.words || item.advice).map((item) => (
      make('li', '', make('strong', '', item.words && `${capital(item.words)}. `), item.advice)
    )));
    const lines = [
      device.unconfirmed ? 'It may have changed while nobody was watching it.' : device.detail !== advice && device.detail,
      maintenance && `${standing === 'maintenance' ? 'Started' : 'In maintenance, started'} by ${maintenance.by}, until ${maintenance.until ? moment(maintenance.until, now) : 'someone ends it'}.`,
      maintenance && `${device.unconfirmed ? 'Its last known reading' : 'Meanwhile the device is'}: ${conditionOf(maintenance)}.`,
    ];
    setChildren(find('#remarks'), lines.flatMap((line) => (line ? [make('p', 'quiet', line)] : [])));
    setChildren(find('#acks'), (device.incident?.acks ?? []).map(({ by, at }) => make('li', '', make('strong', '', by), ` is on it, since ${moment(at, now)}`)));
  }

  /** @param {Device} device */
  #paintButtons(device) {
    const operator = isOperator(this.#client);
    show(find('#buttons'), operator);
    show(find('#ack'), mayAcknowledge(this.#client, device));
    setText(find('#ack'), device.incident?.acks?.length ? 'I’m on it too' : 'I’m on it');
    show(find('#check'), this.#facts.mayBePolled);
    setText(find('#maintain'), device.maintenance ? 'End maintenance' : 'Maintenance…');
    show(find('#remove'), isAdmin(this.#client) && this.#facts.mayBePushed);
  }
}
