// Every view that the URL can name. To add one, write its file:
//
//   import { make, setText } from '../base/dom.js';
//   import { View } from '../base/view.js';
//
//   export class TotalPage extends View {
//     #total = make('p', '');
//     mount() { this.append(make('h2', 'headline', 'Total'), this.#total); }
//     paint() { setText(this.#total, `${this.app.client.devices().length} devices`); }
//   }
//   customElements.define('total-page', TotalPage);
//
// then import it here, and enter it below. It is then in the menu, and at ?page=total:
//
//   { slot: 'page', name: 'total', view: TotalPage, menu: 'Total' },
//
// A form is a `Form` (base/form.js). A command goes to `app.actions.add`, as in logic/commands.js, which has it wait while
// the page is not live and shows its failure. maintenance.js does both.

import { routeFor } from '../base/outlet.js';
import { isAdmin, isOperator, isSeller } from '../logic/roles.js';
import { AlertsPage } from './alerts-page.js';
import { DevicesPage } from './devices-page.js';
import { DiagnosticsDialog } from './diagnostics.js';
import { InviteDialog } from './invite.js';
import { MaintenanceDialog } from './maintenance.js';
import { Panel } from './panel.js';
import { ReportsPage, UptimeRedirect } from './reports-page.js';
import { maySeeSettings, SettingsPage } from './settings-page.js';
import { mayMaintainSite, SiteMaintenanceDialog } from './site-maintenance.js';
import { SitesPage } from './sites-page.js';
import { WaitingPage } from './waiting-page.js';

/** @import { App } from '../base/app.js' */
/** @import { Route } from '../base/outlet.js' */

/** Only the welcome says whether the server is a gateway or a hub. @param {App} app */
const isWelcomed = ({ server }) => server.welcome !== null;
/** @param {App} app */
const listsSites = (app) => app.client.welcome?.hub === true;
/** @param {App} app */
const siteExists = (app) => isWelcomed(app) && !app.client.missing;
/** @param {App} app */
const listsDevices = (app) => siteExists(app) && !listsSites(app);
/** @param {App} app */
const isOnDevicesPage = (app) => routeFor(app, 'page', VIEWS)?.view === DevicesPage;
/** A hub has no site note to show while no device is open. @param {App} app */
const hasPanel = (app) => isOnDevicesPage(app) && (!listsSites(app) || app.router.get('device') !== '');
/** @param {App} app */
const mayStartMaintenance = (app) => siteExists(app) && isOperator(app.server) && app.router.get('device') !== '';

/** Of those with one name, the first that is available is shown. @type {Route[]} */
export const VIEWS = [
  { slot: 'page', name: '', view: SitesPage, when: listsSites },
  { slot: 'page', name: '', view: DevicesPage, when: listsDevices },
  { slot: 'page', name: '', view: WaitingPage },
  { slot: 'page', name: 'devices', view: DevicesPage, when: listsSites },
  { slot: 'page', name: 'reports', view: ReportsPage, when: siteExists },
  { slot: 'page', name: 'alerts', view: AlertsPage, menu: 'Alerts', when: (app) => siteExists(app) && !isSeller(app.server) },
  { slot: 'page', name: 'settings', view: SettingsPage, menu: 'Settings', when: (app) => siteExists(app) && maySeeSettings(app) },
  { slot: 'panel', name: '', view: Panel, about: 'device', when: hasPanel },
  { slot: 'dialog', name: 'maintenance', view: MaintenanceDialog, about: 'device', when: mayStartMaintenance },
  { slot: 'dialog', name: 'site-maintenance', view: SiteMaintenanceDialog, menu: 'Site maintenance', when: (app) => listsDevices(app) && mayMaintainSite(app) },
  { slot: 'dialog', name: 'uptime', view: UptimeRedirect, when: siteExists },
  { slot: 'dialog', name: 'invite', view: InviteDialog, menu: 'Invite a colleague', when: ({ server }) => isAdmin(server) },
  { slot: 'dialog', name: 'diagnostics', view: DiagnosticsDialog, menu: 'Diagnostics' },
];
