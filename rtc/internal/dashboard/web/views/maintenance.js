// The dialog that starts maintenance on the open device, and what it shares with that of a whole site.

import { Dialog } from '../base/dialog.js';
import { make, showText } from '../base/dom.js';
import { FieldError, Form } from '../base/form.js';
import { maintenanceKey, nameFor, otherMaintenance, ownMaintenanceOf, startMaintenance } from '../logic/commands.js';
import { deviceOf } from '../logic/devices.js';
import { mayActOn, whyReadOnly } from '../logic/roles.js';
import { safeText, sentence } from '../logic/text.js';
import { MINUTE } from '../logic/time.js';

/** @import { Result } from '../client/siterelay.d.ts' */

/** @type {[minutes: string, label: string][]} */
const LENGTHS = [['15', '15 minutes'], ['60', '1 hour'], ['240', '4 hours'], ['1440', '1 day'], ['4320', '3 days'], ['10080', '1 week']];

/**
 * @typedef {object} Subject What is put in maintenance.
 * @property {string} effect What that does, for the operator.
 * @property {string} example Of a reason.
 * @property {string} key Of its action.
 * @property {() => string} inForce Describes the maintenance that it has, if any.
 * @property {(request: {reason: string, ms: number}) => Promise<Result>} start
 */

/** The form of either dialog. Call `paint` with the dialog's. @param {Dialog} dialog @param {Subject} subject */
export function maintenanceForm(dialog, subject) {
  const { actions } = dialog.app;
  const inForce = make('p', 'in-force');
  /** Any other failure stands among the actions, which the dialog shows too. @param {Result} result */
  const showResult = (result) => {
    if (result.ok) return dialog.close();
    if (result.error.code !== 'invalid') return;
    actions.forget(subject.key);
    form.showError(new FieldError('reason', sentence(result.error.message)));
  };
  const form = new Form({
    intro: [make('p', 'quiet', subject.effect), inForce],
    fields: [
      { name: 'reason', label: 'Reason', required: 'Give a reason, so that the others know.', attributes: { maxlength: 200, placeholder: subject.example } },
      { name: 'minutes', label: 'Ends after', options: LENGTHS, value: '60' },
    ],
    submit: 'Start maintenance',
    onSubmit: async ({ reason, minutes }) => {
      const other = subject.inForce();
      if (other && !confirm(`${safeText(other)}\n\nReplace it with yours?`)) return;
      const shown = dialog.whileMounted(subject.start({ reason, ms: Number(minutes) * MINUTE })).then(showResult);
      // While it waits for the gateway, the button stays free, so that it can be corrected.
      if (actions.canSend) await shown;
    },
  });
  return { element: form.element, paint: () => showText(inForce, subject.inForce()) };
}

export class MaintenanceDialog extends Dialog {
  #id = this.app.router.get('device');
  #form = maintenanceForm(this, {
    effect: 'Until it ends, the device is not shown as a problem and does not count against uptime.',
    example: 'Replacing the print head',
    key: maintenanceKey(this.#id),
    inForce: () => otherMaintenance(this.app.client, this.#id, undefined),
    start: (request) => this.#start(request),
  });

  mount() {
    this.className = 'maintenance';
    this.showDialog({ title: 'Maintenance' }, this.#form.element);
  }

  paint() {
    this.setTitle(`Maintenance: ${nameFor(this.app.client, this.#id)}`);
    this.#form.paint();
  }

  /** @param {{reason: string, ms: number}} request */
  #start(request) {
    const { client } = this.app;
    if (client.status === 'live' && !mayActOn(client, this.#id)) throw new Error(whyReadOnly(client, this.#id) || 'Only an operator can start maintenance.');
    return startMaintenance(this.app, this.#id, { ...request, replacing: ownMaintenanceOf(deviceOf(client, this.#id)) });
  }
}

customElements.define('maintenance-dialog', MaintenanceDialog);
