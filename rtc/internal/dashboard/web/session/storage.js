// Where sign-ins are kept. A tab has its own, in sessionStorage, so two colleagues can share a browser. One is also
// remembered in localStorage, for new tabs and for after a reboot. A wall's is kept apart from a person's, in both.
//
// Nothing can reach the sessionStorage of a tab that is asleep or on another site. So each sign-in also has an entry in
// localStorage, with no secret in it, and counts only while that entry exists. Signing out removes the entries.

import { randomId } from '../client/commands.js';

/** @typedef {{token: string, id: string}} SignIn The id names its entry. It is empty if none could be written. */
/** @typedef {'person' | 'wall'} Slot */

/** @type {Slot[]} */
const SLOTS = ['person', 'wall'];
// In a tab's slot, this keeps a tab that has signed out from taking on somebody else who is remembered.
const SIGNED_OUT = '';

export class SignInStore {
  #tab;
  #browser;
  #key;

  /**
   * @param {string} root The dashboard's path. Gateways behind one proxy share an origin, and none may get another's token.
   * @param {{sessionStorage: Storage, localStorage: Storage}} [window]
   */
  constructor(root, window = globalThis) {
    this.#tab = new OptionalStorage(() => window.sessionStorage);
    this.#browser = new OptionalStorage(() => window.localStorage);
    this.#key = root === '/' ? 'siterelay.token' : `siterelay.token ${root}`;
    this.#addMissingEntry(this.#tab);
    this.#addMissingEntry(this.#browser);
  }

  /** @param {Slot} slot */
  ofTab(slot) { return this.#read(this.#tab, slot); }

  /** @param {Slot} slot */
  remembered(slot) { return this.#read(this.#browser, slot); }

  /** The sign-in that a page starts with. A remembered one becomes the tab's own. @param {Slot} slot @returns {SignIn | null} */
  resume(slot) {
    const slots = slot === 'wall' ? /** @type {Slot[]} */ (['wall', 'person']) : [slot];
    const own = slots.map((each) => this.ofTab(each)).find(Boolean);
    if (own) return own;
    const wasSignedOut = slots.some((each) => this.#tab.get(this.#slotKey(each)) !== null);
    if (wasSignedOut) {
      this.#clear(this.#tab, (signIn) => this.isSignedOut(signIn));
      this.#keepTabSignedOut();
      return null;
    }
    for (const each of slots) {
      const signIn = this.remembered(each);
      if (signIn) return this.keepInTab(each, signIn);
    }
    return null;
  }

  /** Gives a token its entry, unless it has one. @param {string} token @param {string} name @returns {SignIn} */
  add(token, name) {
    const known = SLOTS.flatMap((slot) => [this.ofTab(slot), this.remembered(slot)]).find((signIn) => signIn?.token === token);
    return known ?? { token, id: this.#newEntry(name) };
  }

  /** @param {Slot} slot @param {SignIn} signIn */
  keepInTab(slot, signIn) {
    this.#write(this.#tab, slot, signIn);
    return signIn;
  }

  /** @param {Slot} slot @param {SignIn} signIn */
  remember(slot, signIn) { this.#write(this.#browser, slot, signIn); }

  /** @param {SignIn} signIn */
  isSignedOut({ id }) { return id !== '' && this.#browser.get(this.#entryKey(id)) === null; }

  /** Notes whose it is, as the gateway has just said. @param {SignIn} signIn @param {string} name */
  setName(signIn, name) {
    if (signIn.id && !this.isSignedOut(signIn)) this.#browser.set(this.#entryKey(signIn.id), name);
  }

  /** Signs its person out of every tab. @param {SignIn} signIn @returns {string[]} the tokens of theirs that this tab can reach */
  signOut(signIn) {
    const ownKey = this.#entryKey(signIn.id);
    const name = this.#browser.get(ownKey);
    const entries = this.#browser.keys().filter((key) => key.startsWith(this.#entryKey('')));
    for (const key of entries) {
      if (key === ownKey || (name && this.#browser.get(key) === name)) this.#browser.remove(key);
    }
    const isTheirs = (/** @type {SignIn} */ other) => other.token === signIn.token || this.isSignedOut(other);
    const tokens = [...this.#clear(this.#browser, isTheirs), ...this.#clear(this.#tab, isTheirs)];
    this.#keepTabSignedOut();
    return [...new Set([signIn.token, ...tokens])];
  }

  /** Drops a sign-in that the gateway refuses, and leaves its person's others alone. @param {SignIn} signIn */
  discard(signIn) {
    this.#browser.remove(this.#entryKey(signIn.id));
    for (const storage of [this.#browser, this.#tab]) this.#clear(storage, ({ token }) => token === signIn.token);
  }

  #keepTabSignedOut() {
    const anyoneRemembered = SLOTS.some((slot) => this.remembered(slot));
    if (anyoneRemembered && !this.ofTab('person')) this.#tab.set(this.#slotKey('person'), SIGNED_OUT);
  }

  /** A token may have been stored by a release that wrote no entries. Its name is set at the next welcome. @param {OptionalStorage} storage */
  #addMissingEntry(storage) {
    const signIn = this.#stored(storage, 'person');
    if (signIn?.id === '') this.#write(storage, 'person', { token: signIn.token, id: this.#newEntry('') });
  }

  /** Empties the slots whose sign-in matches. @param {OptionalStorage} storage @param {(signIn: SignIn) => boolean} matches @returns {string[]} their tokens */
  #clear(storage, matches) {
    return SLOTS.flatMap((slot) => {
      const signIn = this.#stored(storage, slot);
      if (!signIn || !matches(signIn)) return [];
      storage.remove(this.#slotKey(slot));
      storage.remove(this.#idKey(slot));
      return [signIn.token];
    });
  }

  /** @param {OptionalStorage} storage @param {Slot} slot */
  #read(storage, slot) {
    const signIn = this.#stored(storage, slot);
    return signIn && !this.isSignedOut(signIn) ? signIn : null;
  }

  /** What a slot holds, signed out or not. @param {OptionalStorage} storage @param {Slot} slot @returns {SignIn | null} */
  #stored(storage, slot) {
    const token = storage.get(this.#slotKey(slot));
    return token ? { token, id: storage.get(this.#idKey(slot)) ?? '' } : null;
  }

  /** @param {OptionalStorage} storage @param {Slot} slot @param {SignIn} signIn */
  #write(storage, slot, { token, id }) {
    storage.set(this.#idKey(slot), id);
    storage.set(this.#slotKey(slot), token);
  }

  /** @param {string} name @returns {string} its id, or nothing if it could not be written */
  #newEntry(name) {
    const id = randomId();
    this.#browser.set(this.#entryKey(id), name);
    return this.#browser.get(this.#entryKey(id)) === null ? '' : id;
  }

  /** @param {Slot} slot */
  #slotKey(slot) { return slot === 'wall' ? `${this.#key}#wall` : this.#key; }

  /** @param {Slot} slot */
  #idKey(slot) { return `${this.#slotKey(slot)}#id`; }

  /** @param {string} id */
  #entryKey(id) { return `${this.#key}#entry ${id}`; }
}

/** A browser may forbid storage, or have no room. The page then works until it is closed. */
class OptionalStorage {
  #open;

  /** @param {() => Storage} open */
  constructor(open) { this.#open = open; }

  /** @param {string} key */
  get(key) { return this.#use((storage) => storage.getItem(key)); }

  /** @param {string} key @param {string} value */
  set(key, value) { this.#use((storage) => storage.setItem(key, value)); }

  /** @param {string} key */
  remove(key) { this.#use((storage) => storage.removeItem(key)); }

  keys() { return this.#use((storage) => Array.from({ length: storage.length }, (_, i) => storage.key(i) ?? '')) ?? []; }

  /** @template T @param {(storage: Storage) => T} use */
  #use(use) {
    try {
      return use(this.#open());
    } catch {
      return null;
    }
  }
}
