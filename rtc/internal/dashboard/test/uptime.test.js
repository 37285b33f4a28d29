import assert from 'node:assert/strict';
import { test } from 'node:test';
import { distinctNamer } from '../web/logic/names.js';
import { percent } from '../web/logic/percent.js';

test('a percentage has the digits of the CSV', () => {
  const ms = { offline: 1 };
  for (const [uptime, text] of [
    [0.999999, '99.99%'], [2 / 3, '66.67%'], [0.57, '57%'], [0, '0%'], [1 / 32, '3.12%'], [3 / 32, '9.38%'], [5 / 32, '15.62%'], [7 / 32, '21.88%'],
  ]) assert.equal(percent({ uptime, ms }), text);
  assert.deepEqual([percent({ uptime: 1, ms: {} }), percent({ uptime: null })], ['100%', '–']);
});

test('devices with one name are told apart by their group, or else by their id', () => {
  const devices = [
    { id: 'a', name: 'Receipts', group: 'Bar' },
    { id: 'b', name: 'receipts', group: 'Deli' },
    { id: 'c', name: 'Receipts', group: 'Deli' },
    { id: 'd', name: 'Receipts' },
    { id: 'e', name: 'Scanner', group: 'Bar' },
    { id: 'north:a', site: 'north', name: 'Receipts' },
    { id: 'north:b', site: 'north' },
  ];
  assert.deepEqual(devices.map(distinctNamer(devices)),
    ['Receipts (Bar)', 'receipts (Deli, b)', 'Receipts (Deli, c)', 'Receipts (d)', 'Scanner', 'Receipts', 'b']);
});
