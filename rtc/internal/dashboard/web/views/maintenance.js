// The dialog that starts maintenance on the open device.

import { Dialog } from '../base/dialog.js';
import { make, showText } from '../base/dom.js';
import { FieldError, Form } from '../base/form.js';
import { maintenanceKey, nameFor, otherMaintenance, startMaintenance } from '../logic/commands.js';
import { deviceOf } from '../logic/devices.js';
import { isOperator } from '../logic/roles.js';
import { safeText, sentence } from '../logic/text.js';
import { MINUTE } from '../logic/time.js';

/** @type {[minutes: string, label: string][]} */
const LENGTHS = [['15', '15 minutes'], ['60', '1 hour'], ['240', '4 hours'], ['1440', '1 day'], ['4320', '3 days'], ['10080', '1 week']];

export class MaintenanceDialog extends Dialog {
  #id = this.app.router.get('device');
  #inForce = make('p', 'in-force');
  #form = new Form({
    intro: [
      make('p', 'quiet', 'Until it ends, the device is not shown as a problem and does not count against uptime.'),
      this.#inForce,
    ],
    fields: [
      {
        name: 'reason',
        label: 'Reason',
        required: 'Give a reason, so that the others know.',
        attributes: { maxlength: 200, placeholder: 'Replacing the print head' },
      },
      { name: 'minutes', label: 'Ends after', options: LENGTHS, value: '60' },
    ],
    submit: 'Start maintenance',
    onSubmit: (values) => this.#start(values),
  });

  mount() {
    this.className = 'maintenance';
    this.showDialog({ title: 'Maintenance' }, this.#form.element);
  }

  paint() {
    const { client } = this.app;
    this.setTitle(`Maintenance: ${nameFor(client, this.#id)}`);
    showText(this.#inForce, otherMaintenance(client, this.#id, undefined));
  }

  /** @param {Record<string, string>} values */
  async #start({ reason, minutes }) {
    const { client, actions } = this.app;
    if (client.status === 'live' && !isOperator(client)) throw new Error('Only an operator can start maintenance.');
    const replacing = deviceOf(client, this.#id)?.maintenance;
    const inForce = otherMaintenance(client, this.#id, undefined);
    if (inForce && !confirm(`${safeText(inForce)}\n\nReplace it with yours?`)) return;

    const result = startMaintenance(this.app, this.#id, { reason, ms: Number(minutes) * MINUTE, replacing });
    const shown = this.whileMounted(result).then((outcome) => this.#show(outcome));
    // While it waits for the gateway, the button stays free, so that it can be corrected.
    if (actions.canSend) await shown;
  }

  /** Any other failure stands among the actions, which this dialog shows too. @param {import('../client/siterelay.d.ts').Result} result */
  #show(result) {
    if (result.ok) return this.close();
    if (result.error.code !== 'invalid') return;
    this.app.actions.forget(maintenanceKey(this.#id));
    this.#form.showError(new FieldError('reason', sentence(result.error.message)));
  }
}

customElements.define('maintenance-dialog', MaintenanceDialog);
