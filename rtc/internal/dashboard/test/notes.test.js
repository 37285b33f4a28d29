// Drafts, saves and conflicts of the shared notes.

import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { keepBoth, moveSelection } from '../web/logic/merge.js';
import { Notes } from '../web/logic/notes.js';
import { ActionQueue } from '../web/logic/queue.js';
import { fakeClient, OK, refused, seeded } from './fakes.js';

beforeEach((t) => t.mock.timers.enable({ apis: ['setTimeout'] }));

/** Someone with the site's note open, which says `text` at version 1. */
function operator(text = 'old') {
  const client = fakeClient();
  const actions = new ActionQueue(client, () => {});
  const notes = new Notes(client, actions);
  const draft = notes.open('site');
  const paint = () => notes.update('site');
  const receive = (version, saved, epoch = 'A') => {
    client.entities.set('note/site', { id: `${epoch}-${version}`, version, data: { text: saved, by: 'bo' } });
    paint();
  };
  /** Gives the command, if one left. */
  const save = (typed = draft.text) => {
    const before = client.sent.length;
    draft.text = typed;
    notes.save('site');
    return client.sent[before];
  };
  receive(1, text);
  return { client, actions, draft, paint, receive, save };
}

for (const first of ['echo', 'result']) {
  test(`D5: a save shows once when its ${first} comes first, and typing goes on meanwhile`, async () => {
    const { draft, receive, save } = operator();
    const { answer } = save('new');
    draft.text = 'newer';
    if (first === 'echo') receive(2, 'new');
    await answer(OK);
    if (first === 'result') receive(1, 'old');
    assert.deepEqual([draft.text, draft.conflict], ['newer', null]);
    receive(2, 'new');
    assert.deepEqual([draft.text, draft.conflict], ['newer', null]);
    assert.deepEqual(save().args, { room: 'site', text: 'newer', base_version: 2, base_text: 'new' });
  });
}

test('D5: an earlier note does not flash back between a result and its echo', async () => {
  const { draft, receive, save } = operator();
  await save('new').answer(OK);
  await save('newer').answer(OK);
  for (const [version, text] of [[1, 'old'], [2, 'new']]) {
    receive(version, text);
    assert.deepEqual([draft.text, draft.unsaved, draft.conflict], ['newer', false, null]);
  }
});

test('D5: with nothing unsaved, a colleague’s save is no conflict', async () => {
  const { draft, receive, save } = operator();
  await save('mine').answer(OK);
  receive(3, 'mine, and theirs');
  assert.deepEqual([draft.text, draft.conflict], ['mine, and theirs', null]);
});

test('D5: two who save the same text have no conflict and no failure', async () => {
  const { actions, draft, receive, save } = operator();
  await save('done').answer(refused('conflict'));
  receive(2, 'done');
  assert.deepEqual([draft.conflict, draft.unsaved, actions.failed], [null, false, []]);
});

for (const [keep, text] of Object.entries({ both: 'Rolls: 1 (ordered more)\nRolls: 10', mine: 'Rolls: 10', theirs: 'Rolls: 1 (ordered more)' })) {
  test(`D5: a conflict keeps the draft until the operator keeps ${keep}`, async () => {
    const { actions, draft, receive, save } = operator('Rolls: 1');
    await save('Rolls: 10').answer(refused('conflict'));
    receive(2, 'Rolls: 1 (ordered more)');
    assert.deepEqual([draft.text, save()], ['Rolls: 10', undefined]);
    draft.resolve(keep);
    assert.equal(draft.text, text);
    assert.equal(save()?.args.base_version, keep === 'theirs' ? undefined : 2);
    assert.deepEqual(actions.failed, []);
  });
}

test('D5: a choice made before the refusal has come is saved after it', async () => {
  const { actions, client, draft, receive, save } = operator();
  const doomed = save('mine');
  receive(2, 'theirs');
  draft.resolve('mine');
  save();
  await doomed.answer(refused('conflict'));
  assert.deepEqual(client.sent[1].args, { room: 'site', text: 'mine', base_version: 2, base_text: 'theirs' });
  await client.sent[1].answer(OK);
  assert.deepEqual(actions.failed, []);
});

test('a restore that rewinds or removes the note gives the draft a new base', () => {
  const rewind = ({ receive }) => receive(1, 'old', 'B');
  const remove = ({ client }) => client.entities.clear();
  for (const [restore, base] of [[rewind, 1], [remove, 0]]) {
    const ana = operator();
    ana.receive(5, 'old');
    ana.draft.text = 'mine';
    restore(ana);
    assert.deepEqual(ana.save().args, { room: 'site', text: 'mine', base_version: base, base_text: base ? 'old' : '' });
  }
});

test('D10: of the saves made while not live, only the last is sent', () => {
  for (const [last, sent] of [['at 5', ['at 5']], ['old', []]]) {
    const { client, save } = operator();
    client.setStatus('stale');
    save('at 3');
    save(last);
    client.setStatus('live');
    assert.deepEqual(client.sent.map(({ args }) => args.text), sent);
  }
});

test('D10: a correction follows a save that had already left', async () => {
  const { client, save } = operator();
  const first = save('at 3');
  save('old');
  await first.answer(OK);
  assert.deepEqual(client.sent[1].args, { room: 'site', text: 'old', base_version: 2, base_text: 'at 3' });
});

test('D5: a save that waited does not overwrite what a colleague saved meanwhile', () => {
  const { actions, client, draft, save } = operator();
  client.setStatus('stale');
  save('mine');
  client.entities.set('note/site', { id: 'A-2', version: 2, data: { text: 'theirs', by: 'bo' } });
  client.setStatus('live');
  assert.deepEqual([client.sent, draft.text, draft.unsaved], [[], 'mine', true]);
  assert.match(actions.failed[0].failure, /^Not done\. bo saved it first/);
});

test('D5: nor does it when the field has since come to hold what the colleague saved', () => {
  const { client, draft, paint, receive, save } = operator();
  client.setStatus('stale');
  save('at 3');
  draft.text = 'at 5';
  receive(2, 'at 5');
  client.setStatus('live');
  paint();
  assert.deepEqual([client.sent, draft.text, draft.unsaved, draft.conflict], [[], 'at 5', false, null]);
});

test('D5: keeping both repeats only the lines that were touched', () => {
  for (const [base, theirs, mine, both] of [
    ['a', 'a\ntheirs', 'a\nmine', 'a\ntheirs\nmine'],
    ['a\nb\nc', 'a\nb1\nc', 'a\nb2\nc', 'a\nb1\nb2\nc'],
    ['', 'Till 1\nok', 'Till 2\nok', 'Till 1\nok\nTill 2\nok'],
    ['a\nb', 'a\nb\nlast', 'first\na\nb', 'first\na\nb\nlast'],
    ['a\n\nb\nc', 'a1\n\nb\nc', 'a\n\nb\nc2', 'a1\na\n\nb\nc\nc2'],
    ['a\nb\nc', 'a\nb\nc\nlast', 'a\nc', 'a\nb\nc\nlast'],
    ['a', '', 'ab', 'ab'],
    ['a', 'ab', '', 'ab'],
  ]) assert.equal(keepBoth(base, theirs, mine), both);
});

test('D5: whatever two people type, keeping both has every line of each, in order, and no other', () => {
  const pick = seeded(1);
  const edit = (text) => {
    const at = pick(text.length + 1);
    return text.slice(0, at) + ['', '0', ' ', '\n', 'a\n', '\nb'][pick(6)] + text.slice(at + pick(3));
  };
  const linesOf = (text) => (text ? text.split('\n') : []);
  for (let round = 0; round < 5000; round++) {
    const base = ['', 'a', 'a\nb', 'a\n\na\nb\n', 'Rolls: 1\nb\nRolls: 1'][pick(5)];
    const texts = [edit(edit(base)), edit(edit(base))];
    const both = linesOf(keepBoth(base, ...texts));
    const example = JSON.stringify({ base, texts, both });
    for (const text of texts) {
      const missing = linesOf(text);
      for (const line of both) {
        if (line === missing[0]) missing.shift();
      }
      assert.deepEqual(missing, [], example);
    }
    assert.ok(both.every((line) => texts.flatMap(linesOf).includes(line)), example);
  }
});

test('D5: however saves, results, events and outages interleave, nobody’s words are lost', async () => {
  for (let seed = 1; seed <= 200; seed++) {
    const pick = seeded(seed * 7919);
    const people = [operator(''), operator(''), operator('')].map((person) => ({ ...person, events: [], results: [] }));
    const gateway = { version: 1, text: '' };
    const typed = [];
    const type = (person) => {
      typed.push(`<${typed.length}>`);
      person.draft.text += ['', '\n'][pick(2)] + typed.at(-1);
    };
    const reachGateway = (person) => {
      const command = person.client.sent.shift();
      if (!command) return;
      const accepted = command.args.base_version === gateway.version;
      person.results.push(() => command.answer(accepted ? OK : refused('conflict')));
      if (!accepted) return;
      gateway.version++;
      gateway.text = command.args.text;
      for (const { events } of people) events.push({ ...gateway });
    };
    const getEvent = (person) => {
      const event = person.events.shift();
      if (event) person.receive(event.version, event.text);
    };
    const getResult = (person) => person.results.shift()?.();
    const keepBothAndSave = (person) => {
      person.draft.resolve('both');
      person.save();
    };
    const loseOrRegainLink = ({ client }) => client.setStatus(pick(3) ? 'live' : 'stale');
    const step = async (action, person) => {
      await action(person);
      person.paint();
      const { conflict, unsaved, saving } = person.draft;
      assert.ok(!conflict || unsaved || saving, `seed ${seed}: a conflict with nothing of one’s own`);
    };

    const actions = [type, keepBothAndSave, reachGateway, getEvent, getResult, loseOrRegainLink];
    for (let i = 0; i < 80; i++) await step(actions[pick(actions.length)], people[pick(people.length)]);
    for (const { client } of people) client.setStatus('live');
    for (let i = 0; i < 20; i++) {
      for (const person of people) {
        while (person.events.length > 0) await step(getEvent, person);
        for (const action of [keepBothAndSave, reachGateway, getResult]) await step(action, person);
      }
    }
    assert.deepEqual(typed.filter((word) => !gateway.text.includes(word)), [], `seed ${seed}`);
    assert.ok(people.every(({ draft }) => draft.text === gateway.text), `seed ${seed}`);
  }
});

test('D3: a colleague’s save leaves the caret by the same characters, and selects none of theirs', () => {
  assert.deepEqual(moveSelection('fuse box', 'fuse box, left', 5, 8), [5, 8]);
  assert.deepEqual(moveSelection('fuse box', 'main fuse box', 5, 8), [10, 13]);
  assert.deepEqual(moveSelection('fuse box', 'fuse in the box', 0, 8), [12, 12]);
});

test('D5: a hub’s copy that takes the site’s place is followed, although it counts fewer versions', async () => {
  for (const resultFirst of [true, false]) {
    const { draft, receive, save } = operator();
    receive(10, 'old');
    const { answer } = save('mine');
    if (resultFirst) await answer(OK);
    draft.renumber();
    receive(2, 'old', 'hub');
    if (!resultFirst) await answer(OK);
    receive(3, 'mine', 'hub');
    receive(4, 'theirs', 'hub');
    assert.deepEqual([draft.text, draft.unsaved, draft.conflict], ['theirs', false, null]);
  }
});
