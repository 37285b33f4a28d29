// The uptime dialog. The gateway does the arithmetic.

import { find, make, onPress, setText, showText } from '../base/dom.js';
import { messageOf } from '../logic/replies.js';
import { DAY, duration, percent } from '../logic/time.js';
import { archiveOf, ask } from '../session/archive.js';
import { BUCKETS } from './strip.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/** @typedef {{id?: string, site?: string, name?: string, group?: string, uptime: number | null, ms?: Record<string, number>}} Entry */

const COLUMNS = Object.keys(BUCKETS);
const MAX_ROWS = 200;

/** @param {Client} client */
export function setUpUptime(client) {
  const period = find('#period', HTMLSelectElement);
  const [first, last] = ['#first-day', '#last-day'].map((selector) => find(selector, HTMLInputElement));
  const state = find('#uptime-state');
  let loads = 0;

  /** A period that ends now has no `to`, since the gateway knows its own time best. @param {number} now @returns {Record<string, number>} */
  const range = (now) => {
    if (period.value) return { from: Math.max(0, now - Number(period.value) * DAY) };
    const [from, end] = [first, last].map(({ value }) => new Date(`${value}T00:00`));
    // By the calendar, since a day is not always 24 hours long.
    end.setDate(end.getDate() + 1);
    if (!(from < end)) throw new Error('Choose a first day, and a last day that is not before it.');
    return { from: from.getTime(), to: end.getTime() };
  };

  /** @param {'csv' | 'json'} format */
  const request = (format) => {
    const archive = archiveOf(client);
    const { site } = archive;
    return ask(archive, '/v1/uptime', { ...range(Math.round(archive.client.now())), ...(site && { site }), format });
  };

  const load = async () => {
    const mine = ++loads;
    find('#days').hidden = period.value !== '';
    find('#uptime-tables').replaceChildren();
    showText(state, 'Working it out…');
    try {
      const copied = archiveOf(client).site !== '';
      const report = await (await request('json')).json();
      if (mine !== loads) return;
      /** @type {Entry[][]} */
      const [groups, devices] = [report.groups ?? [], report.devices ?? []];
      const chain = client.welcome?.hub === true;
      const grouped = chain || groups.some(({ group }) => group);
      find('#uptime-tables').append(grouped ? table('Group', groups, chain) : '', table('Device', devices, chain));
      const remarks = [copied && 'From the hub’s copy.', devices.length > MAX_ROWS && `The ${MAX_ROWS} lowest are shown. The downloads hold all.`];
      showText(state, remarks.filter(Boolean).join(' '));
    } catch (error) {
      if (mine === loads) showText(state, messageOf(error));
    }
  };

  find('#open-uptime').addEventListener('click', () => {
    setText(find('#uptime-title'), ['Uptime', client.welcome?.site].filter(Boolean).join(': '));
    find('#uptime', HTMLDialogElement).showModal();
    load();
  });
  for (const control of [period, first, last]) control.addEventListener('change', load);
  for (const format of /** @type {const} */ (['csv', 'json'])) {
    onPress(find(`#download-${format}`), async () => {
      try {
        const reply = await request(format);
        download(await reply.blob(), `uptime.${format}`);
      } catch (error) {
        showText(state, messageOf(error));
      }
    });
  }
}

/** The lowest uptime first. @param {string} title @param {Entry[]} entries @param {boolean} withSites */
function table(title, entries, withSites) {
  const head = make('tr', '', ...[title, 'Uptime', ...COLUMNS.map((bucket) => BUCKETS[bucket])].map((text) => make('th', '', text)));
  const rows = [...entries].sort((a, b) => (a.uptime ?? 2) - (b.uptime ?? 2)).slice(0, MAX_ROWS).map((entry) => make('tr', '',
    Object.assign(make('th', '', withSites ? `${entry.site} · ` : '', labelOf(entry)), { scope: 'row' }),
    make('td', 'share', percent(entry.uptime)),
    ...COLUMNS.map((bucket) => make('td', '', entry.ms?.[bucket] ? duration(entry.ms[bucket]) : '–'))));
  return make('table', '', make('thead', '', head), make('tbody', '', ...rows));
}

/** A hub's ids start with the site. @param {Entry} entry */
function labelOf({ id, site, name, group }) {
  if (!id) return group || 'No group';
  return name || (site ? id.replace(`${site}:`, '') : id);
}

/** @param {Blob} content @param {string} name */
function download(content, name) {
  const link = Object.assign(make('a', ''), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
