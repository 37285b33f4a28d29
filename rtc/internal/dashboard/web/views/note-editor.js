// The shared note of a device or of the site.

import { button, idOf, make, setAttribute, setText, show, showText } from '../base/dom.js';
import { View } from '../base/view.js';
import { deviceOf } from '../logic/devices.js';
import { moveSelection } from '../logic/merge.js';
import { SITE_ROOM } from '../logic/notes.js';
import { mayActOn } from '../logic/roles.js';
import { moment } from '../logic/time.js';
import { typingHint } from '../logic/words.js';

/** @import { App } from '../base/app.js' */

const MAX_CHARACTERS = 4000;

export class NoteEditor extends View {
  #room;
  #title = make('h3', 'note-title', 'Note');
  #typing = make('span', 'typing');
  #mineLabel = make('p', 'quiet', 'Yours');
  #field = make('textarea', { 'class': 'note-text', 'rows': 3, 'aria-labelledby': idOf(this.#title) });
  #theirLabel = make('p', 'quiet');
  #theirText = make('blockquote', { tabindex: 0 });
  #theirs = make('div', 'their-note', this.#theirLabel, this.#theirText);
  #conflict = make('p', 'note-conflict');
  #error = make('p', 'note-error error');
  #choices = make('div', 'buttons',
    button('keep-both primary', 'Keep both', () => this.#resolve('both')),
    button('keep-mine', 'Keep mine', () => this.#resolve('mine')),
    button('keep-theirs', 'Keep theirs', () => this.#resolve('theirs')));

  #state = make('span', 'note-state quiet');
  #saveButton = make('button', 'note-save primary', 'Save');

  /** @param {App} app @param {string} room */
  constructor(app, room) {
    super(app);
    this.#room = room;
  }

  get #draft() { return this.app.notes.open(this.#room); }

  mount() {
    const { client, notes, repaint } = this.app;
    const field = this.#field;
    const stopTyping = () => client.typing(this.#room, false);
    this.append(make('section', 'note',
      make('div', 'heading', this.#title, this.#typing),
      make('div', 'texts', make('div', '', this.#mineLabel, field), this.#theirs),
      make('div', { role: 'alert' }, this.#conflict, this.#error),
      this.#choices,
      make('div', 'heading', this.#state, this.#saveButton)));

    this.listen(field, 'input', () => {
      this.#draft.text = field.value;
      this.#draft.error = '';
      client.typing(this.#room);
      repaint();
    });
    this.listen(field, 'blur', stopTyping);
    this.listen(field, 'keydown', ({ key, ctrlKey, metaKey }) => {
      if (key === 'Enter' && (ctrlKey || metaKey)) this.#save();
    });
    this.listen(this.#saveButton, 'click', () => this.#save());
    this.onRemove(stopTyping);
    this.onRemove(() => notes.release(this.#room));
  }

  paint() {
    const { client, notes } = this.app;
    const draft = this.#draft;
    const roomExists = this.#room === SITE_ROOM || Boolean(deviceOf(client, this.#room));
    const mayWrite = roomExists && mayActOn(client, this.#room);
    notes.update(this.#room);
    this.#paintText();
    // A note goes with its device, but an unsaved draft stays to be copied.
    show(this, roomExists || draft.unsaved);
    this.#field.readOnly = !mayWrite;
    this.#field.placeholder = mayWrite ? 'What should the others know?' : 'No note';
    setText(this.#typing, typingHint(client.typists(this.#room)));
    setText(this.#state, this.#describeState());
    showText(this.#error, this.#describeError());
    show(this.#saveButton, mayWrite && !draft.conflict);
    setAttribute(this.#saveButton, 'aria-disabled', !draft.unsaved);
    this.#paintConflict();
  }

  #paintText() {
    const field = this.#field;
    const { text } = this.#draft;
    // A textarea gives every line break as \n, so a note saved with \r\n would differ at every paint.
    const shown = text.replace(/\r\n?/g, '\n');
    if (field.value === shown) return;
    const selection = moveSelection(field.value, shown, field.selectionStart, field.selectionEnd);
    field.value = shown;
    if (document.activeElement === field) field.setSelectionRange(...selection);
  }

  #paintConflict() {
    const { conflict } = this.#draft;
    for (const part of [this.#theirs, this.#choices, this.#mineLabel]) show(part, conflict);
    showText(this.#conflict, conflict ? `${conflict.data.by} saved this note while you had it open. Your text is kept.` : '');
    if (!conflict) return;
    setText(this.#theirLabel, `${conflict.data.by}, ${moment(conflict.at, this.app.client.now())}`);
    setText(this.#theirText, conflict.data.text || '(empty)');
  }

  #describeState() {
    const { client, actions, notes } = this.app;
    const note = notes.saved(this.#room);
    if (this.#draft.unsaved) return 'Not saved yet';
    if (this.#draft.saving) return actions.canSend ? 'Saving…' : 'Saves when the gateway is back…';
    return note ? `Saved by ${note.data.by}, ${moment(note.at, client.now())}` : '';
  }

  #describeError() {
    const { text, error, unsaved, conflict } = this.#draft;
    const excess = [...text].length - MAX_CHARACTERS;
    if (excess > 0) return `Too long by ${excess}. A note holds 4,000 characters.`;
    return error && unsaved && !conflict ? `Not saved. ${error}` : '';
  }

  #save() {
    const { client, notes } = this.app;
    client.typing(this.#room, false);
    notes.save(this.#room);
    this.paint();
  }

  /** @param {'mine' | 'theirs' | 'both'} keep */
  #resolve(keep) {
    this.#draft.resolve(keep);
    this.#save();
    this.#field.focus();
  }
}

customElements.define('note-editor', NoteEditor);
