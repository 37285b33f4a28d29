// One operator's copy of one shared note: their text, what it grew from, and any newer note that conflicts with it.

import { keepBoth } from './merge.js';
import { sentence } from './text.js';

/** @import { Note, RelayEvent, Result } from '../client/siterelay.d.ts' */

/** @typedef {{id: string, version: number, text: string}} Base `id` is that of the last event taken in. */

export class Draft {
  /** What is in the field. */ text = '';
  /** Why the last save failed. */ error = '';
  /** @type {RelayEvent<Note> | null} A colleague's newer note, while the operator has changes of their own. */ conflict = null;

  /** @type {Base} The saved note that the text grew from. */ #base = { id: '', version: 0, text: '' };
  /** @type {{text: string, from?: Base}[]} The saves with no result yet, the oldest first. `from` is set once one is sent. */ #saves = [];
  /** A save's result has come before its event, so the client's note is older than the base. */ #ahead = false;

  get saving() { return this.#saves.length > 0; }

  /** Whether the text differs from what the gateway has, or is about to get. */
  get unsaved() { return this.text !== (this.#saves.at(-1) ?? this.#base).text; }

  /** Whether the text is back to the saved note's, and no other has left for the gateway. */
  get unchanged() { return this.text === this.#base.text && !this.#saves.some(({ from }) => from); }

  /** Takes in the note as the gateway has it. With no change of one's own, its text is simply taken. @param {RelayEvent<Note> | undefined} note */
  receive(note) {
    this.conflict = null;
    const seen = (note?.id ?? '') === this.#base.id;
    const overtaken = this.#ahead && (note?.version ?? 0) < this.#base.version;
    if (seen || overtaken) return;
    const theirs = note?.data.text ?? '';
    if (!this.unsaved && !this.saving) this.text = theirs;
    const ownTexts = [this.text, this.#base.text, ...this.#saves.filter(({ from }) => from).map(({ text }) => text)];
    if (!note || ownTexts.includes(theirs)) this.#rebase(note);
    else this.conflict = note;
  }

  /** Ends a conflict. Their text stays in the timeline whichever is kept. @param {'mine' | 'theirs' | 'both'} keep */
  resolve(keep) {
    if (!this.conflict) return;
    const theirs = this.conflict.data.text ?? '';
    if (keep === 'theirs') this.text = theirs;
    if (keep === 'both') this.text = keepBoth(this.#base.text, theirs, this.text);
    // A save that has left names the old version, so it cannot store this choice.
    this.#saves = this.#saves.filter(({ from }) => !from);
    this.#rebase(this.conflict);
    this.conflict = null;
    this.error = '';
  }

  /** Begins to save the present text. Call `send` as it leaves, and `finish` with its result in any case. */
  beginSave() {
    /** @type {{text: string, from?: Base}} */
    const save = { text: this.text };
    this.#saves.push(save);
    this.error = '';
    return {
      send: () => {
        save.from = this.#base;
        return { text: save.text, base_version: save.from.version };
      },
      finish: (/** @type {Result} */ result) => this.#finishSave(save, result),
    };
  }

  /** @param {{text: string, from?: Base}} save @param {Result} result */
  #finishSave(save, result) {
    const { text, from } = save;
    this.#saves = this.#saves.filter((other) => other !== save);
    if (result.ok && from && this.#base.version <= from.version) {
      this.#base = { id: this.#base.id, version: from.version + 1, text };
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
