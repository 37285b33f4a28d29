// One operator's copy of one shared note: their text, what it grew from, and any newer note that conflicts with it.

import { keepBoth } from './merge.js';
import { sentence } from './text.js';

/** @import { Note, RelayEvent, Result } from '../client/siterelay.d.ts' */

/** @typedef {{id: string, version: number, text: string}} Base `id` is that of the last event taken in. */
/** @typedef {{text: string, sentOn?: Base, renumbered?: boolean}} Save `sentOn` is the base that it names, and is missing while it waits. */

export class Draft {
  /** What is in the field. */ text = '';
  /** Why the last save failed. */ error = '';
  /** @type {RelayEvent<Note> | null} A colleague's newer note, while the operator has changes of their own. */ conflict = null;

  /** @type {Base} The saved note that the text grew from. */ #base = { id: '', version: 0, text: '' };
  /** @type {Save[]} Those with no result yet, the oldest first. */ #saves = [];
  /** A save's result has come before its event, so the client's note is older than the base. */ #ahead = false;

  get saving() { return this.#saves.length > 0; }

  /** Whether the text differs from what the gateway has, or is about to get. */
  get unsaved() { return this.text !== (this.#saves.at(-1) ?? this.#base).text; }

  /** Whether the text is back to the saved note's, and no other has left for the gateway. */
  get unchanged() { return this.text === this.#base.text && !this.#saves.some(({ sentOn }) => sentOn); }

  /** Takes in the note as the gateway has it. With no change of one's own, its text is simply taken. @param {RelayEvent<Note> | undefined} note */
  receive(note) {
    this.conflict = null;
    const seen = (note?.id ?? '') === this.#base.id;
    const overtaken = this.#ahead && (note?.version ?? 0) < this.#base.version;
    if (seen || overtaken) return;
    const theirs = note?.data.text ?? '';
    if (!this.unsaved && !this.saving) this.text = theirs;
    if (!note || this.#mayReplace(theirs)) this.#rebase(note);
    else this.conflict = note;
  }

  /** A hub's copy and its site each count versions for themselves, so when one takes the other's place, none held can be compared. */
  renumber() {
    this.#ahead = false;
    for (const save of this.#saves) save.renumbered = save.sentOn !== undefined;
  }

  /** Whether the next save can take the place of a saved text with nobody's words lost. @param {string} saved */
  #mayReplace(saved) {
    // A save that waits is sent as it is, whatever has been typed since.
    const next = this.#saves.find(({ sentOn }) => !sentOn)?.text ?? this.text;
    const sentFromHere = this.#saves.some(({ sentOn, text }) => sentOn && text === saved);
    return saved === next || saved === this.#base.text || sentFromHere;
  }

  /** Ends a conflict. Their text stays in the timeline whichever is kept. @param {'mine' | 'theirs' | 'both'} keep */
  resolve(keep) {
    if (!this.conflict) return;
    const theirs = this.conflict.data.text ?? '';
    if (keep === 'theirs') this.text = theirs;
    if (keep === 'both') this.text = keepBoth(this.#base.text, theirs, this.text);
    // A save that has left names the old version, so it cannot store this choice.
    this.#saves = this.#saves.filter(({ sentOn }) => !sentOn);
    this.#rebase(this.conflict);
    this.conflict = null;
    this.error = '';
  }

  /** Begins to save the present text. Call `send` as it leaves, and `finish` with its result in any case. */
  beginSave() {
    /** @type {Save} */
    const save = { text: this.text };
    this.#saves.push(save);
    this.error = '';
    return {
      send: () => {
        save.sentOn = this.#base;
        return { text: save.text, base_version: save.sentOn.version, base_text: save.sentOn.text };
      },
      finish: (/** @type {Result} */ result) => this.#finishSave(save, result),
    };
  }

  /** @param {Save} save @param {Result} result */
  #finishSave(save, result) {
    const { text, sentOn } = save;
    this.#saves = this.#saves.filter((other) => other !== save);
    if (result.ok && save.renumbered) {
      if (this.#base.text === sentOn?.text) this.#base = { ...this.#base, text };
    } else if (result.ok && sentOn && this.#base.version <= sentOn.version) {
      this.#base = { id: this.#base.id, version: sentOn.version + 1, text };
      this.#ahead = true;
    }
    if (result.ok) return;
    if (result.error.code === 'conflict') this.#ahead = false;
    // A later save takes this one's place, and its failure with it.
    if (!this.saving) this.error = result.error.code === 'conflict' ? 'Someone else saved first.' : sentence(result.error.message);
  }

  /** @param {RelayEvent<Note> | undefined} note */
  #rebase(note) {
    this.#base = { id: note?.id ?? '', version: note?.version ?? 0, text: note?.data.text ?? '' };
    this.#ahead = false;
  }
}
