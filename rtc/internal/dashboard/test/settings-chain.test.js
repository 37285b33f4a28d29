import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkPatterns, matcher } from '../web/settings/configs/patterns.js';
import { mistakesIn, reachOf, reasonOf, textOf, trialOf, worstFirst } from '../web/settings/configs/words.js';
import { HeldCodes } from '../web/settings/shops/held.js';
import { awaitsCode, badgeOf, checkName, csvOf, noteOf } from '../web/settings/shops/words.js';

const shop = (id, more = {}) => ({ id, site: id, state: 'online', config: { state: 'applied' }, ...more });
const waiting = (id, more = {}) => shop(id, { state: 'unknown', reasons: ['not_joined'], config: { state: 'unmanaged' }, ...more });
const reply = (expires, ...sites) => ({ codes: sites.map((site) => ({ site, code: `${site}${expires}`, expires })), addresses: [] });

test('a name that cannot be used gets a suggestion, unless that would lose a letter', () => {
  assert.equal(checkName('North_2-a'), undefined);
  assert.match(checkName('Café d’Or & Co.'), /Try cafe-dor-co\.$/);
  for (const name of ['Москва 1', 'x'.repeat(65), 'site']) assert.doesNotMatch(checkName(name), /Try/);
});

test('a shop that has not joined says what it waits for', () => {
  assert.equal(badgeOf(waiting('a', { code_expires: 2000 }), 1000).label, 'Not joined');
  assert.equal(badgeOf(waiting('a', { code_expires: 2000 }), 2000).label, 'Code expired');
  assert.match(noteOf(waiting('a'), 0), /has not connected yet/);
  assert.match(noteOf(shop('a', { code_expires: 2000 }), 0), /^Config applied · The code for a new gateway works until/);
  assert.deepEqual([waiting('a', { code_expires: 1 }), waiting('a'), shop('a', { code_expires: 1 })].map(awaitsCode), [true, false, false]);
});

test('the file of codes has the line to run', () => {
  assert.equal(csvOf(reply(1500, 'a').codes), 'site,code,expires,command\r\na,a1500,1970-01-01T00:00:01Z,siterelay join a1500 --manage --max-role operator\r\n');
});

test('codes count as a loss from the request until they are saved, and a newer one ends only its own shop’s', async () => {
  const held = new HeldCodes();
  const taken = held.take(Promise.resolve(reply(1, 'a', 'b')), true);
  assert.match(held.loss, /being made/);
  await taken;
  await held.take(Promise.resolve(reply(2, 'a')), false);
  await assert.rejects(held.take(Promise.reject(new Error('refused')), false));
  assert.deepEqual(held.batches.map(({ codes }) => codes.map(({ code }) => code)), [['a2'], ['b1']]);
  assert.match(held.loss, /^2 join codes/);
  for (const batch of held.batches) batch.isSaved = true;
  assert.equal(held.loss, '');
});

test('only a list that was asked for after a code was made can end it', async () => {
  const held = new HeldCodes();
  let answer;
  const early = held.follow(() => new Promise((resolve) => { answer = resolve; }));
  for (const site of ['used', 'replaced', 'good', 'unlisted']) await held.take(Promise.resolve(reply(1, site)), false);
  const sites = [shop('used'), waiting('replaced', { code_expires: 2 }), waiting('good', { code_expires: 1 })];
  const endings = () => held.batches.map(({ ended }) => ended).reverse();
  answer({ sites });
  await early;
  assert.deepEqual(endings().filter(Boolean), []);
  await held.follow(async () => ({ sites }));
  assert.deepEqual(endings(), ['used', 'replaced', undefined, undefined]);
});

test('patterns fit as they do on the hub', () => {
  const names = ['north-1', 'north-12', 'North-3', 'south-1'];
  for (const [pattern, wanted] of Object.entries({
    '*': names.join(), 'north': '', 'north-*': 'north-1,north-12', '*-?': 'north-1,North-3,south-1', '*th*1': 'north-1,south-1', 'north.1': '',
    '[nN]orth-[2-9]': 'North-3', '[^a-r]*1': 'south-1', 'south[\\-]1': 'south-1', 'south\\-1**': 'south-1', 'north-\\*': '', '[!n]*1': 'north-1',
  })) {
    assert.equal(checkPatterns(pattern), undefined);
    assert.equal(names.filter(matcher([pattern])).join(), wanted, pattern);
  }
  for (const bad of ['[', 'a[]', '[^]', '[a-]', '[-a]', '[a-b-c]', 'a\\', ', ']) assert.ok(checkPatterns(bad), bad);
  assert.equal(matcher([`${'*a'.repeat(30)}b`])('a'.repeat(64)), false);
});

test('the form counts the shops that a file reaches, and those of its trial', () => {
  const sites = [shop('n-10'), shop('n-2'), waiting('n-3'), shop('n-4', { config: { state: 'unmanaged' } }), shop('s-1')];
  assert.deepEqual(reachOf(sites, 'n-*, east', ''), {
    matched: ['n-2', 'n-3', 'n-4', 'n-10'],
    summary: 'Matches 4 of 5 shops. Nothing matches east. 1 has not joined yet. 1 takes no config from the hub.',
    trial: '',
    verb: 'Send to 2 shops',
  });
  assert.deepEqual(['9', 'n-2 n-3 s-1', '0', 's-1'].map((first) => reachOf(sites, 'n-*', first).verb), ['Try on 2 shops', 'Try on 1 shop', 'Try it', 'Try it']);
  assert.deepEqual(reachOf(sites, '', '').matched, []);
});

test('refusals come first, and a trial is good only once all its shops have the file', () => {
  const targets = [{ site: 'a', state: 'applied' }, { site: 'b', state: 'waiting' }, { site: 'c', state: 'refused' }, { site: 'd', state: 'pending' }];
  assert.equal(worstFirst(targets).map(({ site }) => site).join(''), 'cdab');
  assert.deepEqual(trialOf({ first: ['a', 'c'], targets }), { outcome: 'Applied at 1 of 2 shops. Refused at c.', isGood: false });
  assert.deepEqual([['a'], ['a', 'd'], ['a', 'gone']].map((first) => trialOf({ first, targets }).isGood), [true, false, false]);
  assert.match(reasonOf({ state: 'unmanaged' }, waiting('a')), /not joined/);
  assert.match(reasonOf({ state: 'unmanaged' }, shop('a', { cannot: ['config'] })), /too old/);
});

test('the hub’s mistakes name their lines', () => {
  assert.equal(mistakesIn(['Hours.toml:2: no such day.', 'Hours.toml:3:7: no value.', 'Other.'], 'hours.toml'), 'Line 2: no such day.\nLine 3: no value.\nOther.');
});

test('a file is read as it was saved, or refused', async () => {
  const text = 'name = "Café"';
  const little = Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const saved of [text, `\ufeff${text}`, little, Buffer.from(little).swap16()]) assert.equal(await textOf(new Blob([saved])), text);
  await assert.rejects(textOf(new Blob([Buffer.from(text, 'latin1')])), /not text in UTF-8/);
  await assert.rejects(textOf(new Blob([new Uint8Array(2 ** 20 + 1)])), /larger than 1 MB/);
});
