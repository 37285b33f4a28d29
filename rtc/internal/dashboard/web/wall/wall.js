// The wall's frame: the site and the clock, the verdict, the board of devices, the controls, and the warning that covers them all.

import { make, setAttribute, setText, show, showText } from '../base/dom.js';
import { View } from '../base/view.js';
import { NO_SUCH_SITE, noticesOf, STATUS_LABELS, titleOf, transportOf, warningOf } from '../logic/health.js';
import { moment } from '../logic/time.js';
import { Trade } from '../views/trade.js';
import { Board } from './board.js';
import { Chime } from './chime.js';
import { WakeLock } from './wake-lock.js';

const CLOCK_MS = 1000;
const RETITLE_MS = 500;
// A catch-up shorter than this is not worth the whole screen.
const BRIEF_MS = 2000;

export class Wall extends View {
  #site = make('span', 'site-name');
  #status = make('span', 'status');
  #clock = make('span', 'clock');
  #notices = make('p', { class: 'notices', role: 'status' });
  #warningTitle = make('p', 'warning-title');
  #warningText = make('p', 'warning-text');
  #warning = make('div', { class: 'warning', role: 'alert' }, this.#warningTitle, this.#warningText);
  #warningShown = true;
  #liveAt = performance.now();

  mount() {
    const { app } = this;
    const trade = new Trade(app, { limit: app.router.query });
    const board = new Board(app, trade);
    this.className = 'page';
    this.append(
      make('header', '', this.#site, this.#status, this.#clock),
      make('main', '', this.#notices, trade, board, this.#warning),
      make('footer', '', board.counts, new WakeLock(app), new Chime(app)));
    this.every(CLOCK_MS, app.repaint);
    // A hidden tab is not painted, and its title must be true all the same.
    const retitle = () => { document.title = titleOf(app.client, app.router.query, app.census); };
    this.onRemove(app.client.on('status', retitle));
    const retitleSoon = this.delayed(RETITLE_MS, retitle);
    this.onRemove(app.client.on('change', retitleSoon));
    this.onRemove(app.client.on('trade', retitleSoon));
  }

  paint() {
    const { client, router } = this.app;
    setAttribute(document.body, 'data-status', client.status);
    setText(this.#site, router.get('site') || client.welcome?.site || '');
    setText(this.#status, [STATUS_LABELS[client.status], transportOf(client)].filter(Boolean).join(' · '));
    setText(this.#clock, moment(client.now(), client.now()));
    showText(this.#notices, noticesOf(client));
    this.#paintWarning();
  }

  #paintWarning() {
    const { client, remote } = this.app;
    const { status } = client;
    if (status === 'live') this.#liveAt = performance.now();
    const brief = status === 'catching-up' && !this.#warningShown && performance.now() - this.#liveAt < BRIEF_MS;
    this.#warningShown = status !== 'live' && !brief;
    setText(this.#warningTitle, remote?.missing ? NO_SUCH_SITE : STATUS_LABELS[status]);
    setText(this.#warningText, warningOf(client));
    this.#warning.classList.toggle('mild', Boolean(remote?.missing || remote?.notJoined || remote?.resting));
    show(this.#warning, this.#warningShown);
  }
}

customElements.define('wall-display', Wall);
