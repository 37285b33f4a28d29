import assert from 'node:assert/strict';
import { test } from 'node:test';
import { age, DAY, duration, HOUR, MINUTE, moment } from '../web/logic/time.js';

test('a duration has two units, and the seconds of the CSV', () => {
  for (const [ms, text] of [
    [1, '1 s'], [16500, '17 s'], [59499, '59 s'], [59500, '1 min'], [119000, '1 min 59 s'], [HOUR - 1000, '59 min 59 s'], [HOUR + MINUTE, '1 h 1 min'],
    [11.5 * HOUR, '11 h 30 min'], [DAY, '24 h'], [2 * DAY - 1000, '47 h 59 min'], [2 * DAY, '2 days'], [71.5 * HOUR, '2 days 23 h'],
  ]) assert.equal(duration(ms), text);
});

test('an age has no seconds', () => {
  assert.deepEqual([-5000, 59000, 119000, 71.5 * HOUR].map((ms) => age(1e12, 1e12 + ms)), ['just now', 'just now', 'for 1 min', 'for 2 days 23 h']);
});

test('a time that no date can hold is left out', () => {
  assert.equal(moment(9e15, 0), '');
});
