// The top of the dashboard: the site, the connection, the way to the reports, the menu, the one banner, and the way back to a hub's sites.

import { button, make, setAttribute, setText, show, showText } from '../base/dom.js';
import { link } from '../base/link.js';
import { routeFor } from '../base/outlet.js';
import { View } from '../base/view.js';
import { noticesOf, onUpgrade, STATUS_LABELS, transportOf, warningOf } from '../logic/health.js';
import { isAboutReceivers } from '../logic/receivers.js';
import { onlyGroups, serverOf } from '../logic/words.js';
import { Menu } from './menu.js';

/** @import { App } from '../base/app.js' */
/** @import { Route } from '../base/outlet.js' */

export class TopBar extends View {
  #routes;
  #upgraded = false;
  #siteName = make('h1', 'site-name');
  #status = make('strong', 'status');
  #transport = make('span', 'transport');
  #overview = link(this.app.router, {}, { 'data-opens': 'overview' }, 'Overview');
  #devices = link(this.app.router, { page: 'devices' }, { 'data-opens': 'devices' }, 'Devices');
  #reports = link(this.app.router, { page: 'reports' }, { 'data-opens': 'reports' }, 'Reports');
  #pages = make('nav', { 'class': 'pages', 'aria-label': 'Pages' }, this.#overview, this.#reports);
  #bannerTitle = make('strong', '');
  #bannerText = make('span', '');
  #reload = button('reload', 'Reload', () => location.reload());
  #alerts = link(this.app.router, { page: 'alerts' }, 'see-alerts', 'See the alerts');
  #hubsAlerts = link(this.app.router, { site: '', page: 'alerts' }, 'see-hubs-alerts', 'See the hub’s alerts');
  #banner = make('div', 'banner', make('p', '', this.#bannerTitle, ' ', this.#bannerText, ' ', this.#alerts, ' ', this.#hubsAlerts), this.#reload);
  #path = make('span', { class: 'path quiet', role: 'status' });
  #route = make('p', 'route', make('a', { href: './' }, 'All sites'), ' ', this.#path);
  #groups = make('p', 'route only-groups quiet');

  /** @param {App} app @param {Route[]} routes */
  constructor(app, routes) {
    super(app);
    this.#routes = routes;
  }

  mount() {
    this.append(
      make('div', 'top-bar',
        make('img', { src: 'icon.svg', alt: '' }),
        this.#siteName,
        make('span', 'connection', this.#status, ' ', this.#transport),
        this.#pages,
        new Menu(this.app, this.#routes)),
      make('div', { role: 'alert' }, this.#banner),
      this.#route,
      this.#groups);
    this.onRemove(onUpgrade(this.app.server, () => { this.#upgraded = true; }));
  }

  paint() {
    const { client, server, remote } = this.app;
    const page = routeFor(this.app, 'page', this.#routes)?.name;
    setText(this.#siteName, client.welcome?.site || 'siterelay');
    setText(this.#status, STATUS_LABELS[client.status]);
    showText(this.#transport, transportOf(client));
    show(this.#pages, server.welcome && !client.missing);
    setAttribute(this.#overview, 'aria-current', page === '');
    this.#paintDevicesLink(page);
    setAttribute(this.#reports, 'aria-current', page === 'reports');
    show(this.#route, remote && server.welcome);
    setText(this.#path, remote?.path ?? '');
    showText(this.#groups, onlyGroups(server));
    this.#paintBanner();
    this.#paintAlertLinks(page);
  }

  /** Only a hub has a list of devices besides its first page. @param {string | undefined} page */
  #paintDevicesLink(page) {
    const onHub = this.app.client.welcome?.hub === true;
    if (onHub && !this.#devices.isConnected) this.#overview.after(this.#devices);
    this.#pages.classList.toggle('of-hub', onHub);
    setText(this.#overview, onHub ? 'Sites' : 'Overview');
    setAttribute(this.#devices, 'aria-current', page === 'devices');
  }

  /** With no direct connection to a site, the banner has the hub's notices too. @param {string | undefined} page */
  #paintAlertLinks(page) {
    const { client, server, remote } = this.app;
    const notices = warningOf(client) ? [] : client.notices.filter(isAboutReceivers);
    const hubs = remote ? notices.filter((notice) => server.notices.includes(notice)) : [];
    show(this.#alerts, notices.length > hubs.length && page !== 'alerts');
    show(this.#hubsAlerts, hubs.length > 0);
  }

  #paintBanner() {
    const { client, server } = this.app;
    const warning = warningOf(client);
    const upgrade = this.#upgraded ? `The ${serverOf(server)} has been upgraded.` : '';
    const text = warning || `${noticesOf(client)} ${upgrade}`.trim();
    showText(this.#bannerTitle, warning && 'Not live.');
    setText(this.#bannerText, text);
    show(this.#reload, this.#upgraded || server.status === 'closed');
    show(this.#banner, text);
    this.#banner.classList.toggle('grave', Boolean(warning) && !client.resting && !client.notJoined);
  }
}

customElements.define('top-bar', TopBar);
