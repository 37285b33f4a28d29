import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SignInStore } from '../web/session/storage.js';

class FakeStorage extends Map {
  get length() { return this.size; }
  key(index) { return [...this.keys()][index]; }
  getItem(key) { return this.get(key) ?? null; }
  setItem(key, value) { this.set(key, value); }
  removeItem(key) { this.delete(key); }
}

class Tab {
  sessionStorage = new FakeStorage();

  constructor(localStorage) { this.localStorage = localStorage; }

  /** As a page has it after it has loaded. */
  get store() { return new SignInStore('/', this); }

  load(slot = 'person') { return this.store.resume(slot)?.token; }

  signIn(name, token, slot = 'person') {
    const signIn = this.store.add(token, name);
    this.store.remember(slot, signIn);
    return this.store.keepInTab(slot, signIn);
  }
}

function openTabs(count) {
  const localStorage = new FakeStorage();
  return Array.from({ length: count }, () => new Tab(localStorage));
}

test('a tab keeps the person that it took from the browser', () => {
  const [first, second, third] = openTabs(3);
  first.signIn('vi', 'viewer-token');
  second.load();
  third.signIn('ad', 'admin-token');
  assert.equal(second.load(), 'viewer-token');
});

test('a sign-out reaches every tab of that person and no other, and a later sign-in revives none', () => {
  const [first, asleep, otherToken, colleague] = openTabs(4);
  otherToken.signIn('ana', 'older');
  const ana = first.signIn('ana', 'newer');
  asleep.load();
  colleague.signIn('bo', 'bos');
  assert.deepEqual(first.store.signOut(ana), ['newer']);
  const afterReload = () => [first, asleep, otherToken, colleague].map((tab) => tab.load());
  assert.deepEqual(afterReload(), [undefined, undefined, undefined, 'bos']);
  first.signIn('ana', 'newer');
  assert.deepEqual(afterReload(), ['newer', undefined, undefined, 'bos']);
});

test('a sign-out leaves nothing stored', () => {
  const [tab] = openTabs(1);
  tab.signIn('ana', 'for-the-wall', 'wall');
  assert.deepEqual(tab.store.signOut(tab.signIn('ana', 'own')), ['own', 'for-the-wall']);
  assert.deepEqual([...tab.localStorage, ...tab.sessionStorage], []);
});

test('a wall’s sign-in outlasts a reboot, takes no person’s place, and does not pile up', () => {
  const [tab, rebooted, another] = openTabs(3);
  tab.signIn('ana', 'anas');
  tab.signIn('hall', 'halls', 'wall');
  assert.deepEqual([tab.load(), rebooted.load('wall'), rebooted.load()], ['anas', 'halls', 'anas']);
  const { size } = tab.localStorage;
  another.signIn('hall', 'halls', 'wall');
  assert.equal(tab.localStorage.size, size);
});

test('a token that was stored with no entry works, and can be signed out', () => {
  const [first, second] = openTabs(2);
  first.localStorage.set('siterelay.token', 'old');
  first.sessionStorage.set('siterelay.token', 'old');
  assert.deepEqual([first.load(), second.load()], ['old', 'old']);
  for (const { store } of [first, second]) store.setName(store.ofTab('person'), 'ana');
  first.store.signOut(first.store.ofTab('person'));
  assert.deepEqual([first.load(), second.load()], [undefined, undefined]);
});

test('where storage is forbidden, a sign-in is not taken for signed out', () => {
  const store = new SignInStore('/', {
    get localStorage() { throw new Error('forbidden'); },
    get sessionStorage() { throw new Error('forbidden'); },
  });
  const signIn = store.keepInTab('person', store.add('token', 'ana'));
  assert.deepEqual([store.isSignedOut(signIn), store.signOut(signIn)], [false, ['token']]);
});
