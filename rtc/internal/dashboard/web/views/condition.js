// The top of a device's panel: its state, what to do, who is on it, and the operator's buttons.

import { button, make, setAttribute, setChildren, setText, show } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { toast } from '../base/toast.js';
import { View } from '../base/view.js';
import { acknowledge, checkNow, endMaintenance, ownMaintenanceOf } from '../logic/commands.js';
import { deviceOf, isProblem, readingOf, sinceOf, standingOf } from '../logic/devices.js';
import { mayAcknowledge, mayActOn } from '../logic/roles.js';
import { capital } from '../logic/text.js';
import { age, MINUTE, moment } from '../logic/time.js';
import { conditionOf, explain, reasonsOf, shownState, untilOf } from '../logic/words.js';

/** @import { App } from '../base/app.js' */
/** @import { Device } from '../client/siterelay.d.ts' */
/** @import { Facts } from './facts.js' */

export class Condition extends View {
  #id;
  #facts;
  #state = make('p', 'current-state');
  #reasons = make('ul', 'reasons');
  #remarks = make('div', 'remarks');
  #acks = make('ul', 'acks');
  #ack = button('ack primary', '', () => acknowledge(this.app, this.#id));
  #check = button('check', 'Check now', () => checkNow(this.app, this.#id, () => this.#checking()));
  #maintain = button('maintain', '', () => this.#toggleMaintenance());
  #buttons = make('div', 'buttons', this.#ack, this.#check, this.#maintain);

  /** @param {App} app @param {string} id @param {Facts} facts knows whether the device can be checked */
  constructor(app, id, facts) {
    super(app);
    this.#id = id;
    this.#facts = facts;
  }

  mount() {
    this.className = 'condition';
    this.append(make('div', 'verdict', this.#state, this.#reasons, this.#remarks, this.#acks), this.#buttons);
  }

  paint() {
    const { client } = this.app;
    const device = deviceOf(client, this.#id);
    show(this, device);
    if (!device) return;
    const now = client.now();
    const acks = device.incident?.acks ?? [];
    this.#paintState(device, now);
    this.#paintReasons(device);
    setChildren(this.#remarks, this.#remarksOn(device, now).map((line) => make('p', 'quiet', line)));
    setChildren(this.#acks, acks.map(({ by, at }) => make('li', '', make('strong', '', by), ` is on it, since ${moment(at, now)}`)));

    show(this.#buttons, mayActOn(client, this.#id));
    show(this.#ack, mayAcknowledge(client, device));
    setText(this.#ack, acks.length > 0 ? 'I’m on it too' : 'I’m on it');
    show(this.#check, this.#facts.mayBeChecked);
    setText(this.#maintain, ownMaintenanceOf(device) ? 'End maintenance' : 'Maintenance…');
  }

  /** @param {Device} device @param {number} now */
  #paintState(device, now) {
    const standing = standingOf(device);
    const needsCaveat = this.app.client.status !== 'live' && !device.unconfirmed;
    const label = needsCaveat ? `Last known: ${shownState(device)}` : shownState(device);
    const since = sinceOf(device);
    const length = since && now - since >= MINUTE ? `, ${age(since, now)}` : '';
    setAttribute(this, 'data-standing', standing);
    setChildren(this.#state, [icon(standing), make('strong', '', label), make('span', '', since ? `since ${moment(since, now)}${length}` : '')]);
  }

  /** A problem of the device's own lists every reason. Anything else has the one line that its row has. @param {Device} device */
  #paintReasons(device) {
    const isOwnProblem = isProblem(standingOf(device)) && !device.cause && !device.last_known;
    const reasons = isOwnProblem ? reasonsOf(readingOf(device)) : [];
    if (reasons.length === 0) {
      const { what, advice } = explain(device, this.app.client);
      const saidAbove = what === shownState(device) || device.maintenance;
      reasons.push({ words: saidAbove ? '' : what, advice });
    }
    setChildren(this.#reasons, reasons.filter(({ words, advice }) => words || advice).map(({ words, advice }) => (
      make('li', '', make('strong', '', words && `${capital(words)}. `), advice)
    )));
  }

  /** @param {Device} device @param {number} now */
  #remarksOn(device, now) {
    const { maintenance, unconfirmed, detail } = device;
    const remarks = [];
    if (unconfirmed) remarks.push('It may have changed while nobody was watching it.');
    else if (detail && detail !== explain(device, this.app.client).advice) remarks.push(detail);
    if (maintenance) {
      const started = standingOf(device) === 'maintenance' ? 'Started' : 'In maintenance, started';
      const reach = maintenance.whole_site ? ' for the whole site' : '';
      remarks.push(`${started} by ${maintenance.by}${reach}, ${untilOf(maintenance, now)}.`);
      remarks.push(`${unconfirmed ? 'Its last known reading' : 'Meanwhile the device is'}: ${conditionOf(maintenance)}.`);
    }
    return remarks;
  }

  #checking() {
    toast('Checking. Any change shows here by itself.');
    this.#facts.refreshSoon();
  }

  #toggleMaintenance() {
    if (ownMaintenanceOf(deviceOf(this.app.client, this.#id))) endMaintenance(this.app, this.#id);
    else this.app.router.open('dialog', 'maintenance');
  }
}

customElements.define('device-condition', Condition);
