// The frame that is always there: the top bar, a slot each for the page, the panel and a dialog, and the announcements.

import { make, setAttribute } from '../base/dom.js';
import { Outlet } from '../base/outlet.js';
import { View } from '../base/view.js';
import { titleOf } from '../logic/health.js';
import { announcement, onNews } from '../logic/news.js';
import { onVerdictNews, verdictAnnouncement } from '../logic/trade-news.js';
import { TopBar } from './top-bar.js';

/** @import { App } from '../base/app.js' */
/** @import { Route } from '../base/outlet.js' */

const TITLE_DELAY_MS = 500;

export class Shell extends View {
  #routes;

  /** @param {App} app @param {Route[]} routes */
  constructor(app, routes) {
    super(app);
    this.#routes = routes;
  }

  mount() {
    const { app } = this;
    const { client, census } = app;
    const outlet = (/** @type {Route['slot']} */ slot) => new Outlet(app, slot, this.#routes);
    const news = make('div', { 'class': 'news unseen', 'aria-live': 'polite' });
    const tradeNews = make('div', { 'class': 'trade-news unseen', 'aria-live': 'polite' });
    this.className = 'page';
    this.append(
      make('header', '', new TopBar(app, this.#routes)),
      make('main', '', outlet('page'), outlet('panel')),
      outlet('dialog'),
      news,
      tradeNews);

    this.onRemove(onNews(client, (changes) => news.replaceChildren(make('p', '', announcement(changes, client, census)))));
    this.onRemove(onVerdictNews(client, (changes) => tradeNews.replaceChildren(make('p', '', verdictAnnouncement(changes, client)))));
    // Not in `paint`, since a hidden tab has no frames and its title must stay true.
    const retitle = () => { document.title = titleOf(client, new URLSearchParams(), census); };
    this.onRemove(client.on('status', retitle));
    const retitleSoon = this.delayed(TITLE_DELAY_MS, retitle);
    this.onRemove(client.on('change', retitleSoon));
    this.onRemove(client.on('trade', retitleSoon));
  }

  paint() {
    const { status, transport } = this.app.client;
    setAttribute(document.body, 'data-status', status);
    setAttribute(document.body, 'data-transport', transport ?? '');
  }
}

customElements.define('dashboard-shell', Shell);
