import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Draft } from '../web/logic/draft.js';

const note = (version, text, epoch = 'A') => ({ id: `${epoch}-${version}`, version, data: { room: 'a', text, by: 'bo' } });

function editing(text) {
  const draft = new Draft('a');
  draft.meet(note(1, 'old'), false);
  draft.text = text;
  return draft;
}

function save(draft) {
  const call = {};
  const done = draft.save({ command: (_, args) => new Promise((resolve) => Object.assign(call, { args, resolve })) });
  return { args: call.args, answer: (result) => { call.resolve(result); return done; } };
}

for (const first of ['echo', 'result']) {
  test(`D5: a save shows once when its ${first} comes first, and typing goes on meanwhile`, async () => {
    const draft = editing('new');
    const { answer } = save(draft);
    draft.text = 'newer';
    if (first === 'echo') draft.meet(note(2, 'new'), true);
    await answer({ ok: true });
    if (first === 'result') draft.meet(note(1, 'old'), false);
    assert.deepEqual([draft.text, draft.rival], ['newer', null]);
    draft.meet(note(2, 'new'), true);
    assert.deepEqual([draft.text, draft.rival], ['newer', null]);
    assert.deepEqual(save(draft).args, { room: 'a', text: 'newer', base_version: 2 });
  });
}

test('D5: an earlier note does not flash back between a result and its echo', async () => {
  const draft = editing('new');
  await save(draft).answer({ ok: true });
  draft.text = 'newer';
  await save(draft).answer({ ok: true });
  for (const earlier of [note(1, 'old'), note(2, 'new')]) {
    draft.meet(earlier, false);
    assert.deepEqual([draft.text, draft.dirty, draft.rival], ['newer', false, null]);
  }
});

test('D3: another’s save replaces the text only when nobody is in it', () => {
  const draft = editing('old');
  draft.meet(note(2, 'theirs'), true);
  assert.deepEqual([draft.text, draft.rival.version], ['old', 2]);
  draft.meet(note(2, 'theirs'), false);
  assert.deepEqual([draft.text, draft.rival], ['theirs', null]);
});

for (const [keep, text] of Object.entries({ both: 'old, theirs\nmine', mine: 'old mine', theirs: 'old, theirs' })) {
  test(`D5: a conflict keeps the draft until the operator keeps ${keep}`, async () => {
    const draft = editing('old mine');
    await save(draft).answer({ ok: false, error: { code: 'conflict' } });
    draft.meet(note(2, 'old, theirs'), false);
    assert.deepEqual([draft.text, save(draft).args], ['old mine', undefined]);
    draft.resolve(keep);
    assert.equal(draft.text, text);
    assert.equal(save(draft).args?.base_version, keep === 'theirs' ? undefined : 2);
  });
}

test('a restore that rewinds or removes the note gives the draft a new base', () => {
  for (const [restored, base] of [[note(1, 'old', 'B'), 1], [undefined, 0]]) {
    const draft = editing('old');
    draft.meet(note(5, 'old'), false);
    draft.text = 'mine';
    draft.meet(restored, false);
    assert.deepEqual(save(draft).args, { room: 'a', text: 'mine', base_version: base });
  }
});
