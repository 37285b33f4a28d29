// One operator's copy of one shared note, and how it meets what others save. No DOM.

/** @import { Client, Note, RelayEvent } from '../client/siterelay.d.ts' */

export class Draft {
  text = '';
  error = '';
  /** @type {RelayEvent<Note> | null} A newer note that the text has not taken in. */ rival = null;
  /** @type {string | null} The text that is on its way to the gateway. */ saving = null;

  #room;
  /** The saved note that the text grew from. `id` is that of the last event taken in. */
  #base = { id: '', version: 0, text: '' };
  /** A result has come before its echo. */
  #ahead = false;

  /** @param {string} room */
  constructor(room) { this.#room = room; }

  get dirty() { return this.text !== this.#base.text; }

  /**
   * Takes in the note as the gateway has it. The text is replaced only if nobody has changed it or is in it.
   * @param {RelayEvent<Note> | undefined} note @param {boolean} focused
   */
  meet(note, focused) {
    this.rival = null;
    if ((note?.id ?? '') === this.#base.id || (this.#ahead && (note?.version ?? 0) < this.#base.version)) return;
    const theirs = note?.data.text ?? '';
    if (!this.dirty && this.saving === null && !focused) this.text = theirs;
    if (!note || [this.text, this.saving, this.#base.text].includes(theirs)) this.#rebase(note);
    else this.rival = note;
  }

  /** Settles a conflict. Their text stays in the timeline whichever is kept. @param {'mine' | 'theirs' | 'both'} keep */
  resolve(keep) {
    if (!this.rival) return;
    const theirs = this.rival.data.text ?? '';
    // Where both added to the same note, its old text is wanted only once.
    const old = this.#base.text;
    const added = theirs.startsWith(old) && this.text.startsWith(old) ? this.text.slice(old.length).trimStart() : this.text;
    this.text = { mine: this.text, theirs, both: [theirs, added].filter(Boolean).join('\n') }[keep];
    this.#rebase(this.rival);
    this.rival = null;
    this.error = '';
  }

  /** @param {Pick<Client, 'command'>} client */
  async save(client) {
    if (!this.dirty || this.rival || this.saving !== null) return;
    const { text } = this;
    const from = this.#base;
    this.saving = text;
    this.error = '';
    const result = await client.command('note.save', { room: this.#room, text, base_version: from.version });
    this.saving = null;
    if (!result.ok) {
      this.#ahead = false;
      this.error = result.error.code === 'conflict' ? 'someone else saved first.' : result.error.message;
    } else if (this.#base.version <= from.version) {
      this.#base = { id: this.#base.id, version: from.version + 1, text };
      this.#ahead = true;
    }
  }

  /** @param {RelayEvent<Note> | undefined} note */
  #rebase(note) {
    this.#base = { id: note?.id ?? '', version: note?.version ?? 0, text: note?.data.text ?? '' };
    this.#ahead = false;
    if (!this.dirty) this.error = '';
  }
}
