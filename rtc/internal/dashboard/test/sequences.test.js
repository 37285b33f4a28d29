import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Leases } from '../web/client/leases.js';
import { Reducer } from '../web/client/reducer.js';

const sequences = JSON.parse(readFileSync(new URL('../../../wire/testdata/sequences.json', import.meta.url), 'utf8'));

for (const { name, steps } of sequences) {
  test(name, () => {
    const reducer = new Reducer();
    const leases = new Leases();
    const rooms = new Set();
    let now = 0;
    let requests = 0;
    steps.forEach(({ conn = 1, at = now, receive = {}, request, expect = {} }, index) => {
      now = at;
      const outcome = reducer.receive(conn, receive);
      leases.receive(conn, receive, now);
      if (Array.isArray(receive.leases)) receive.leases.forEach((lease) => rooms.add(lease.room));
      assert.deepEqual(outcome.request, request && { ...request, req: ++requests }, `step ${index}: request`);

      const { duplicates, late, gaps } = reducer.counts;
      const actual = {
        state: Object.fromEntries([...reducer.entities].map(([entity, event]) => [entity, event.version])),
        cursor: reducer.cursor,
        applied: outcome.changes.filter((change) => change.before !== change.after).map((change) => change.event?.id),
        unconfirmed: [...reducer.unconfirmed].sort(),
        counts: { duplicates, late, gaps },
        live: reducer.live,
        typing: Object.fromEntries([...rooms].map((room) => [room, leases.typists(room, now)]).filter(([, who]) => who.length > 0)),
      };
      for (const key of Object.keys(expect)) assert.deepEqual({ index, [key]: actual[key] }, { index, [key]: expect[key] });
    });
  });
}
