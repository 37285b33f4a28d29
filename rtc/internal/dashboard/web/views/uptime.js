// The uptime dialog. The gateway does the arithmetic, and knows where the site's days begin.

import { Dialog } from '../base/dialog.js';
import { button, make, setText, show, showText } from '../base/dom.js';
import { distinctNamer } from '../logic/names.js';
import { percent } from '../logic/percent.js';
import { messageOf } from '../logic/replies.js';
import { DAY, duration } from '../logic/time.js';
import { archiveOf, ask } from '../session/archive.js';
import { BUCKETS } from './strip.js';

/** @typedef {{site?: string, group?: string, uptime: number | null, ms?: Record<string, number>}} Totals */
/** @typedef {{timezone?: string, groups?: Totals[], devices?: (Totals & {id: string, name?: string})[]}} Report */

const MAX_ROWS = 200;
const CHOSEN_DAYS = '';
/** By the number of days. */
const PERIODS = [['1', 'Last 24 hours'], ['7', 'Last 7 days'], ['30', 'Last 30 days'], [CHOSEN_DAYS, 'Choose days…']];
// Time for the browser to have started the download.
const KEEP_DOWNLOAD_MS = 60000;

export class UptimeDialog extends Dialog {
  #period = make('select', { 'aria-label': 'Period' }, ...PERIODS.map(([value, label]) => make('option', { value }, label)));
  #firstDay = make('input', { 'type': 'date', 'aria-label': 'First day' });
  #lastDay = make('input', { 'type': 'date', 'aria-label': 'Last day' });
  #zone = make('span', 'zone quiet');
  #days = make('span', 'days', this.#firstDay, ' to ', this.#lastDay, this.#zone);
  #state = make('p', { class: 'uptime-state', role: 'status' });
  #tables = make('div', { 'class': 'uptime-tables scrolls', 'tabindex': 0, 'role': 'group', 'aria-label': 'Uptime by group and device' });
  /** Aborted when another period is chosen. */ #loading = new AbortController();

  mount() {
    const { client } = this.app;
    this.#period.value = '7';
    for (const control of [this.#period, this.#firstDay, this.#lastDay]) this.listen(control, 'change', () => this.#load());
    this.showDialog({ title: ['Uptime', client.welcome?.site].filter(Boolean).join(': '), wide: true },
      make('div', 'buttons', this.#period, this.#days,
        button('download-csv', 'Download CSV', () => this.#download('csv')),
        button('download-json', 'JSON', () => this.#download('json'))),
      make('p', 'quiet', 'Only time offline counts against uptime. A group adds up the time of its devices.'),
      this.#state,
      this.#tables);
    this.onRemove(() => this.#loading.abort());
    this.#load();
  }

  async #load() {
    this.#loading.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    show(this.#days, this.#period.value === CHOSEN_DAYS);
    this.#tables.replaceChildren();
    showText(this.#state, 'Working it out…');
    const fromHubsCopy = archiveOf(this.app.client).site !== '';
    try {
      const reply = await this.#request('json', signal);
      const report = await reply.json();
      if (!signal.aborted) this.#showReport(report, fromHubsCopy);
    } catch (error) {
      if (!signal.aborted) showText(this.#state, messageOf(error));
    }
  }

  /** @param {Report} report @param {boolean} fromHubsCopy */
  #showReport(report, fromHubsCopy) {
    const groups = report.groups ?? [];
    const devices = report.devices ?? [];
    const manySites = this.app.client.welcome?.hub === true;
    const siteOf = (/** @type {Totals} */ { site }) => (manySites ? `${site} · ` : '');
    const nameOf = distinctNamer(devices);
    if (manySites || groups.some(({ group }) => group)) {
      this.#tables.append(table('Group', groups, (row) => siteOf(row) + (row.group || 'No group')));
    }
    this.#tables.append(table('Device', devices, (row) => siteOf(row) + nameOf(row)));
    setText(this.#zone, report.timezone ? `Time zone: ${report.timezone}` : '');
    const remarks = [
      fromHubsCopy && 'From the hub’s copy.',
      devices.length > MAX_ROWS && `The ${MAX_ROWS} lowest are shown. The downloads hold all.`,
    ];
    showText(this.#state, remarks.filter(Boolean).join(' '));
  }

  /** It goes on if the dialog is closed meanwhile. @param {'csv' | 'json'} format */
  async #download(format) {
    try {
      const reply = await this.#request(format);
      saveFile(await reply.blob(), `uptime.${format}`);
    } catch (error) {
      if (this.isConnected) showText(this.#state, messageOf(error));
      else this.app.actions.report([{ label: 'Download uptime', failure: `Not done. ${messageOf(error)}` }]);
    }
  }

  /** @param {'csv' | 'json'} format @param {AbortSignal} [signal] */
  #request(format, signal) {
    const archive = archiveOf(this.app.client);
    const { site } = archive;
    return ask(archive, '/v1/uptime', { ...this.#range(archive.client.now()), ...(site && { site }), format }, signal);
  }

  /** A period that ends now has no `to`, since the gateway knows its own time best. @param {number} now @returns {Record<string, string | number>} */
  #range(now) {
    if (this.#period.value !== CHOSEN_DAYS) return { from: Math.max(0, Math.round(now) - Number(this.#period.value) * DAY) };
    const inOrder = this.#firstDay.valueAsNumber <= this.#lastDay.valueAsNumber;
    if (!inOrder) throw new Error('Choose a first day, and a last day that is not before it.');
    return { first_day: this.#firstDay.value, last_day: this.#lastDay.value };
  }
}

customElements.define('uptime-dialog', UptimeDialog);

/** The lowest uptime comes first, and none last. @template {Totals} Row @param {string} title @param {Row[]} rows @param {(row: Row) => string} labelOf */
function table(title, rows, labelOf) {
  const headings = [title, 'Uptime', ...Object.values(BUCKETS)].map((text) => make('th', '', text));
  const lowest = [...rows].sort((a, b) => (a.uptime ?? 2) - (b.uptime ?? 2)).slice(0, MAX_ROWS);
  const body = lowest.map((row) => make('tr', '',
    make('th', { scope: 'row' }, labelOf(row)),
    make('td', 'share', percent(row)),
    ...Object.keys(BUCKETS).map((bucket) => make('td', '', row.ms?.[bucket] ? duration(row.ms[bucket]) : '–'))));
  return make('table', '', make('thead', '', make('tr', '', ...headings)), make('tbody', '', ...body));
}

/** @param {Blob} content @param {string} name */
function saveFile(content, name) {
  const url = URL.createObjectURL(content);
  make('a', { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEEP_DOWNLOAD_MS);
}
