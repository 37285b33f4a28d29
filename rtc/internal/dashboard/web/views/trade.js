// The answer to "can this shop take cards?", at the top of a page: the worst verdict, and under it a tile for each group.

import { setAttribute, show } from '../base/dom.js';
import { Idle } from '../base/idle.js';
import { View } from '../base/view.js';
import { plannedAt } from '../logic/site-maintenance.js';
import { isWell, rowsFor, summarize, tilesOf } from '../logic/trade.js';
import { TradeLead } from './trade-lead.js';
import { TradeTiles } from './trade-tiles.js';

/** @import { App } from '../base/app.js' */
/** @import { TradeRow } from '../client/siterelay.d.ts' */
/** @import { Summary } from '../logic/trade.js' */

/**
 * @typedef {object} Options
 * @property {(row: TradeRow, opener: HTMLElement) => void} [open] What a tap on a verdict does. The wall has none.
 * @property {boolean} [tiles] False where a list of the same things follows.
 * @property {URLSearchParams} [limit] A wall's site and group.
 */

export class Trade extends View {
  #options;
  #lead;
  #tiles;
  #idle = new Idle(this);
  /** What the summary and the tiles were made from. Most paints find it unchanged. @type {unknown} */ #rows;
  /** @type {Summary | undefined} */ #summary;

  /** @param {App} app @param {Options} options */
  constructor(app, options) {
    super(app);
    this.#options = options;
    this.#lead = new TradeLead(options.open);
    this.#tiles = new TradeTiles(app.repaint, options.open);
  }

  /** The worst verdict, if there is any. */
  get worst() {
    this.#follow();
    return this.#summary?.row;
  }

  mount() {
    this.className = 'trade gone';
    setAttribute(this, 'role', 'group');
    setAttribute(this, 'aria-label', 'Trade');
    this.append(this.#lead.element, this.#tiles.element);
    if (this.#options.open) this.#idle.watch();
    const resizes = new ResizeObserver(() => {
      this.#tiles.measure(this);
      this.app.repaint();
    });
    resizes.observe(this);
    this.onRemove(() => resizes.disconnect());
  }

  paint() {
    this.#follow();
    const summary = this.#summary;
    const appears = this.classList.contains('gone');
    show(this, summary);
    if (!summary) return;
    // The list below must not move under a finger, so the height waits as its rows do. The words never wait.
    const mayMove = appears || this.#idle.reached;
    const compact = isWell(summary.row);
    if (mayMove) this.classList.toggle('compact', compact);
    this.#lead.paint(summary, this.app.client.now());
    this.#tiles.paint(mayMove);
    this.#idle.repaintWhenReached(this.#tiles.outOfPlace || compact !== this.classList.contains('compact'));
  }

  #follow() {
    const { client } = this.app;
    const { trade } = client;
    if (trade === this.#rows) return;
    const { limit, tiles = true } = this.#options;
    const rows = rowsFor(trade, limit ?? new URLSearchParams());
    const hub = client.welcome?.hub === true;
    this.#rows = trade;
    this.#summary = summarize(rows, hub, plannedAt(client));
    this.#tiles.set(tiles ? tilesOf(rows, hub) : []);
  }
}

customElements.define('trade-verdict', Trade);
