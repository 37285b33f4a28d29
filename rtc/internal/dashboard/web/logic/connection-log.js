// What the connection has been through since the page was loaded, and which event changed what.

import { STATUS_LABELS, transportOf } from './health.js';
import { count, spaced } from './text.js';
import { exactly } from './time.js';

/** @import { Change, Client, Recovery, RelayEvent } from '../client/siterelay.d.ts' */

// Older lines are dropped.
const MAX_LINES = 200;
const SKIPS = { duplicates: 'Duplicate', late: 'Late', gaps: 'Gap', malformed: 'Malformed' };

export class ConnectionLog {
  /** @type {{at: number, text: string}[]} The oldest first. */ lines = [];
  lastRecovery = '';

  /** @param {Client} client */
  constructor(client) {
    const record = (/** @type {string} */ text) => {
      this.lines.push({ at: client.now(), text });
      if (this.lines.length > MAX_LINES) this.lines.shift();
    };
    client.on('change', ({ changes, source }) => {
      // A device that is only confirmed, or ceases to be, has no new event.
      const events = changes.filter(({ before, after }) => before?.id !== after?.id);
      for (const change of events.slice(-MAX_LINES)) record(describeChange(change, source));
    });
    client.on('skipped', ({ why, what }) => record(`${SKIPS[why]}: ${what}`));
    client.on('status', (status) => record(`${STATUS_LABELS[status]} ${transportOf(client)} ${client.problem}`));
    client.on('recovered', (how) => {
      this.lastRecovery = describeRecovery(how);
      record(this.lastRecovery);
    });
  }
}

/** @param {Change} change @param {string} source */
function describeChange({ entity, before, after, event }, source) {
  const summary = (/** @type {RelayEvent | undefined} */ side) => (
    side ? [`v${side.version}`, side.data.state, ...side.data.reasons ?? []].filter(Boolean).join(' ') : 'none'
  );
  return `${event?.id ?? ''} (${source}) ${entity}: ${summary(before)} → ${summary(after)}`;
}

/** @param {Recovery} how */
function describeRecovery(how) {
  if (how.by === 'snapshot') return `Snapshot of ${count(how.count, 'entity', 'entities')} (${spaced(how.reason)})`;
  return `Replay of ${count(how.count, 'event')}${how.count > 0 ? `, ${exactly(how.from)} to ${exactly(how.to)}` : ''}`;
}
