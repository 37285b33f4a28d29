// Maintenance for a whole site: the line that says so above its devices, and the dialog that starts it.

import { Dialog } from '../base/dialog.js';
import { button, make, setText, show, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { isOperator, isSeller, whyReadOnly } from '../logic/roles.js';
import { endSiteMaintenance, otherSiteMaintenance, SITE_MAINTENANCE_KEY, siteMaintenanceOf, startedBy, startSiteMaintenance } from '../logic/site-maintenance.js';
import { moment } from '../logic/time.js';
import { maintenanceForm } from './maintenance.js';

/** @import { App } from '../base/app.js' */

/** A site that is only away for now keeps the dialog, which says so. @param {App} app */
export const mayMaintainSite = ({ server, remote }) => isOperator(server) && !isSeller(server) && (remote?.takesSiteMaintenance ?? true);

export class SiteMaintenanceNotice extends View {
  #until = make('strong', '');
  #why = make('span', '');
  #change = button('change', 'Change…', () => this.app.router.open('dialog', 'site-maintenance'));
  #end = button('end', 'End it now', () => endSiteMaintenance(this.app));
  #buttons = make('div', 'buttons', this.#change, this.#end);

  mount() {
    this.className = 'site-maintenance';
    this.dataset.standing = 'maintenance';
    this.append(icon('maintenance'), make('p', '', this.#until, ' ', this.#why), this.#buttons);
  }

  paint() {
    const { client } = this.app;
    const maintenance = client.welcome?.hub ? undefined : siteMaintenanceOf(client);
    show(this, maintenance);
    if (!maintenance) return;
    setText(this.#until, `The whole site is in maintenance until ${moment(maintenance.until, client.now())}.`);
    setText(this.#why, startedBy(maintenance));
    show(this.#buttons, mayMaintainSite(this.app) && isOperator(client));
  }
}

customElements.define('site-maintenance-notice', SiteMaintenanceNotice);

export class SiteMaintenanceDialog extends Dialog {
  #obstacle = make('p', { class: 'obstacle', role: 'status' });
  #form = maintenanceForm(this, {
    effect: 'For a refit or a planned power cut. Until it ends, no device is shown as a problem or counts against uptime, '
      + 'and the gateway can be switched off without an alert. Tampering and safety still alert.',
    example: 'Rewiring the shop floor',
    key: SITE_MAINTENANCE_KEY,
    inForce: () => otherSiteMaintenance(this.app.client, undefined),
    start: (request) => startSiteMaintenance(this.app, request),
  });

  mount() {
    this.className = 'maintenance';
    this.showDialog({ title: 'Maintenance for the whole site' }, this.#obstacle, this.#form.element);
  }

  paint() {
    const obstacle = whyReadOnly(this.app.client, '');
    showText(this.#obstacle, obstacle);
    show(this.#form.element, !obstacle);
    this.#form.paint();
  }
}

customElements.define('site-maintenance-dialog', SiteMaintenanceDialog);
