// The dialog that starts maintenance.

import { find, onPress, setText, showText } from '../base/dom.js';
import { nameOf } from '../logic/devices.js';
import { capital } from '../logic/text.js';
import { MINUTE } from '../logic/time.js';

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
      showText(this.#error, client.status === 'live' ? '' : 'Waiting for the gateway…');
      const device = this.#device;
      const minutes = Number(find('#maintenance-length', HTMLSelectElement).value);
      const result = await client.command('maintenance.start', { device, reason: this.#reason.value.trim(), duration_ms: minutes * MINUTE });
      if (!result.ok) showText(this.#error, capital(result.error.message));
      else if (device === this.#device) this.#dialog.close();
    });
  }

  /** @param {Device} device */
  open(device) {
    this.#device = device.id;
    this.#reason.value = '';
    setText(find('#maintenance-title'), `Maintenance: ${nameOf(device)}`);
    showText(this.#error, '');
    this.#dialog.showModal();
    this.#reason.focus();
  }
}
