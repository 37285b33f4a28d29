// The uptime dialog. The gateway does the arithmetic.

import { answer, messageOf, read } from './actions.js';
import { find, make, onPress, say } from './dom.js';
import { BUCKETS } from './strip.js';
import { DAY, duration, percent } from './time.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/** @typedef {{id?: string, name?: string, group?: string, uptime: number | null, ms?: Record<string, number>}} Entry */

const COLUMNS = Object.keys(BUCKETS);
const MAX_ROWS = 200;

/** @param {Client} client */
export function setUpUptime(client) {
  const period = find('#period', HTMLSelectElement);
  const [first, last] = ['#first-day', '#last-day'].map((selector) => find(selector, HTMLInputElement));
  const state = find('#uptime-state');
  let loads = 0;

  const range = () => {
    const now = Math.round(client.now());
    if (period.value) return { from: Math.max(0, now - Number(period.value) * DAY), to: now };
    const [from, end] = [first, last].map(({ value }) => new Date(`${value}T00:00`));
    // By the calendar, since a day is not always 24 hours long.
    end.setDate(end.getDate() + 1);
    if (!(from < end)) throw new Error('Choose a first day, and a last day that is not before it.');
    return { from: from.getTime(), to: end.getTime() };
  };

  const load = async () => {
    const mine = ++loads;
    find('#days').hidden = period.value !== '';
    find('#uptime-tables').replaceChildren();
    say(state, 'Working it out…');
    try {
      const report = await read(client, '/v1/uptime', range());
      if (mine !== loads) return;
      /** @type {Entry[][]} */
      const [groups, devices] = [report.groups ?? [], report.devices ?? []];
      find('#uptime-tables').append(groups.some(({ group }) => group) ? table('Group', groups) : '', table('Device', devices));
      say(state, devices.length > MAX_ROWS ? `The ${MAX_ROWS} lowest are shown. The downloads hold all.` : '');
    } catch (error) {
      if (mine === loads) say(state, messageOf(error));
    }
  };

  find('#open-uptime').addEventListener('click', () => {
    find('#uptime', HTMLDialogElement).showModal();
    load();
  });
  for (const control of [period, first, last]) control.addEventListener('change', load);
  for (const format of ['csv', 'json']) {
    onPress(find(`#download-${format}`), async () => {
      try {
        const { from, to } = range();
        const reply = await answer(client.fetch(`/v1/uptime?from=${from}&to=${to}${format === 'csv' ? '&format=csv' : ''}`));
        download(await reply.blob(), `uptime.${format}`);
      } catch (error) {
        say(state, messageOf(error));
      }
    });
  }
}

/** The lowest uptime first. @param {string} title @param {Entry[]} entries */
function table(title, entries) {
  const head = make('tr', '', ...[title, 'Uptime', ...COLUMNS.map((bucket) => BUCKETS[bucket])].map((text) => make('th', '', text)));
  const rows = [...entries].sort((a, b) => (a.uptime ?? 2) - (b.uptime ?? 2)).slice(0, MAX_ROWS).map((entry) => make('tr', '',
    Object.assign(make('th', '', labelOf(entry)), { scope: 'row' }),
    make('td', 'share', percent(entry.uptime)),
    ...COLUMNS.map((bucket) => make('td', '', entry.ms?.[bucket] ? duration(entry.ms[bucket]) : '–'))));
  return make('table', '', make('thead', '', head), make('tbody', '', ...rows));
}

/** A hub's ids start with the site. @param {Entry} entry */
function labelOf({ id, name, group }) {
  if (!id) return group || 'No group';
  return name ? id.replace(/[^:]*$/, '').replace(':', ' · ') + name : id;
}

/** @param {Blob} content @param {string} name */
function download(content, name) {
  const link = Object.assign(make('a', ''), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
