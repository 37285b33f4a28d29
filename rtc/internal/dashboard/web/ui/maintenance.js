// The dialog that starts maintenance.

import { find, onPress, say, setText } from './dom.js';
import { MINUTE } from './time.js';
import { capital, nameOf } from './words.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

export class MaintenanceDialog {
  #dialog = find('#maintenance', HTMLDialogElement);
  #reason = find('#maintenance-reason', HTMLInputElement);
  #error = find('#maintenance-error');
  #device = '';

  /** @param {Client} client */
  constructor(client) {
    onPress(find('#maintenance-start'), async () => {
      if (!this.#reason.reportValidity()) return;
      say(this.#error, client.status === 'live' ? '' : 'Waiting for the gateway…');
      const device = this.#device;
      const minutes = Number(find('#maintenance-length', HTMLSelectElement).value);
      const result = await client.command('maintenance.start', { device, reason: this.#reason.value.trim(), duration_ms: minutes * MINUTE });
      if (!result.ok) say(this.#error, capital(result.error.message));
      else if (device === this.#device) this.#dialog.close();
    });
  }

  /** @param {Device} device */
  open(device) {
    this.#device = device.id;
    this.#reason.value = '';
    setText(find('#maintenance-title'), `Maintenance: ${nameOf(device)}`);
    say(this.#error, '');
    this.#dialog.showModal();
    this.#reason.focus();
  }
}
