// The diagnostics dialog: what the connection has been through, and which event changed what.

import { definitions, find, make, onceAfter, setChildren } from '../base/dom.js';
import { STATUS_LABELS, transportOf } from '../logic/health.js';
import { count, spaced } from '../logic/text.js';
import { exactly } from '../logic/time.js';

/** @import { Change, Client, Recovery, RelayEvent } from '../client/siterelay.d.ts' */

const LOG_LINES = 200;
const SKIPS = { duplicates: 'Duplicate', late: 'Late', gaps: 'Gap', malformed: 'Malformed' };

/** @param {Client} client */
export function setUpDiagnostics(client) {
  const dialog = find('#diagnostics', HTMLDialogElement);
  /** @type {{at: number, text: string}[]} */
  const log = [];
  let recovery = '';

  const paint = () => {
    if (!dialog.open) return;
    const { cursor, counts } = client;
    setChildren(find('#counters'), definitions([
      ['Duplicates', String(counts.duplicates)],
      ['Late events', String(counts.late)],
      ['Gaps', String(counts.gaps)],
      ['Malformed', String(counts.malformed)],
      ['Connection', [STATUS_LABELS[client.status], transportOf(client), client.problem].filter(Boolean).join(' · ')],
      ['Cursor', `${cursor.epoch} ${cursor.seq}`],
      ['Last recovery', recovery],
      ['Build', client.welcome?.build ?? ''],
    ]));
    setChildren(find('#log'), log.map(({ at, text }) => make('li', '', make('time', '', exactly(at)), ' ', text)).reverse());
  };
  const paintSoon = onceAfter(250, paint);
  const record = (/** @type {string} */ text) => {
    if (log.push({ at: client.now(), text }) > LOG_LINES) log.shift();
    paintSoon();
  };

  client.on('change', ({ changes, source }) => {
    // A device that is only confirmed, or ceases to be, has no new event.
    const events = changes.filter(({ before, after }) => before?.id !== after?.id);
    for (const change of events.slice(-LOG_LINES)) record(describeChange(change, source));
  });
  client.on('skipped', ({ why, what }) => record(`${SKIPS[why]}: ${what}`));
  client.on('status', (status) => record(`${STATUS_LABELS[status]} ${transportOf(client)} ${client.problem}`));
  client.on('recovered', (how) => record(recovery = describeRecovery(how)));
  find('#open-diagnostics').addEventListener('click', () => {
    dialog.showModal();
    paint();
  });
}

/** @param {Change} change @param {string} source */
function describeChange({ entity, before, after, event }, source) {
  const gist = (/** @type {RelayEvent | undefined} */ side) => (
    side ? [`v${side.version}`, side.data.state, ...side.data.reasons ?? []].filter(Boolean).join(' ') : 'none'
  );
  return `${event?.id ?? ''} (${source}) ${entity}: ${gist(before)} → ${gist(after)}`;
}

/** @param {Recovery} how */
function describeRecovery(how) {
  if (how.by === 'snapshot') return `Snapshot of ${count(how.count, 'entity', 'entities')} (${spaced(how.reason)})`;
  return `Replay of ${count(how.count, 'event')}${how.count > 0 ? `, ${exactly(how.from)} to ${exactly(how.to)}` : ''}`;
}
