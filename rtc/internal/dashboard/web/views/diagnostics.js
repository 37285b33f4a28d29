// The diagnostics dialog: the connection's counters and its log.

import { Dialog } from '../base/dialog.js';
import { definitions, make, setChildren } from '../base/dom.js';
import { STATUS_LABELS, transportOf } from '../logic/health.js';
import { exactly } from '../logic/time.js';

// The log's 200 lines are too many to draw in every frame of a burst.
const REDRAW_MS = 250;

export class DiagnosticsDialog extends Dialog {
  #counters = make('dl', 'counters');
  #log = make('ol', { 'class': 'log scrolls', 'tabindex': 0, 'aria-label': 'Log, newest first' });

  mount() {
    this.#draw();
    this.showDialog({ title: 'Diagnostics', wide: true }, this.#counters, this.#log);
    const redraw = this.delayed(REDRAW_MS, () => this.#draw());
    for (const occasion of /** @type {const} */ (['change', 'skipped', 'status', 'recovered'])) {
      this.onRemove(this.app.client.on(occasion, redraw));
    }
  }

  #draw() {
    const { client, log } = this.app;
    const { cursor, counts } = client;
    setChildren(this.#counters, definitions([
      ['Duplicates', String(counts.duplicates)],
      ['Late events', String(counts.late)],
      ['Gaps', String(counts.gaps)],
      ['Malformed', String(counts.malformed)],
      ['Connection', [STATUS_LABELS[client.status], transportOf(client), client.problem].filter(Boolean).join(' · ')],
      ['Cursor', `${cursor.epoch} ${cursor.seq}`],
      ['Last recovery', log.lastRecovery],
      ['Build', client.welcome?.build ?? ''],
    ]));
    setChildren(this.#log, log.lines.map(({ at, text }) => make('li', '', make('time', '', exactly(at)), ' ', text)).reverse());
  }
}

customElements.define('diagnostics-dialog', DiagnosticsDialog);
