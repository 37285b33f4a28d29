// The shared note of a device or of the site.

import { find, setAttribute, setText, show, showText } from '../base/dom.js';
import { Draft } from '../logic/draft.js';
import { isOperator } from '../logic/roles.js';
import { capital, whoIs } from '../logic/text.js';
import { moment } from '../logic/time.js';

/** @import { Client } from '../client/siterelay.d.ts' */

const MAX_CHARACTERS = 4000;

export class NoteEditor {
  #client;
  #repaint;
  #field = find('#note-text', HTMLTextAreaElement);
  #room = '';
  #draft = new Draft('');
  /** @type {Map<string, Draft>} Unsaved text waits here while another panel is open. It is never stored: it may be anything. */
  #drafts = new Map();

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#repaint = repaint;
    this.#field.addEventListener('input', () => {
      this.#draft.text = this.#field.value;
      this.#draft.error = '';
      client.typing(this.#room);
      repaint();
    });
    this.#field.addEventListener('blur', () => {
      client.typing(this.#room, false);
      repaint();
    });
    this.#field.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
      if (key === 'Enter' && (ctrlKey || metaKey)) this.#save();
    });
    find('#note-save').addEventListener('click', () => this.#save());
    for (const keep of /** @type {const} */ (['both', 'mine', 'theirs'])) {
      find(`#keep-${keep}`).addEventListener('click', () => {
        this.#draft.resolve(keep);
        this.#field.value = this.#draft.text;
        this.#field.focus();
        this.#save();
      });
    }
    addEventListener('beforeunload', (event) => {
      if ([...this.#drafts.values()].some((draft) => draft.dirty)) event.preventDefault();
    });
  }

  /** @param {string} room */
  open(room) {
    this.#client.typing(this.#room, false);
    if (!this.#draft.dirty && this.#draft.saving === null) this.#drafts.delete(this.#room);
    this.#room = room;
    this.#draft = this.#drafts.get(room) ?? new Draft(room);
    this.#drafts.set(room, this.#draft);
    this.#draft.meet(this.#note, false);
    this.#field.value = this.#draft.text;
  }

  /** @param {boolean} roomExists A note goes with its device, but an unsaved draft stays to be copied. */
  paint(roomExists) {
    const draft = this.#draft;
    const field = this.#field;
    const writer = roomExists && isOperator(this.#client);
    // An empty field has no caret position to lose.
    draft.meet(this.#note, document.activeElement === field && writer && field.value !== '');
    if (field.value !== draft.text) field.value = draft.text;
    show(find('#note'), roomExists || draft.dirty);
    field.readOnly = !writer;
    field.placeholder = writer ? 'What should the others know?' : 'No note';

    const typists = this.#client.typists(this.#room);
    setText(find('#typing'), typists.length > 0 ? `${whoIs(typists)} typing…` : '');
    setText(find('#note-state'), this.#describe());
    const excess = [...draft.text].length - MAX_CHARACTERS;
    const refusal = draft.error && !draft.rival ? `Not saved. ${capital(draft.error)}` : '';
    showText(find('#note-error'), excess > 0 ? `Too long by ${excess}. A note holds 4,000 characters.` : refusal);
    show(find('#note-save'), writer && !draft.rival);
    setAttribute(find('#note-save'), 'aria-disabled', !draft.dirty || draft.saving !== null);

    const { rival } = draft;
    find('#note').classList.toggle('conflict', Boolean(rival));
    for (const part of ['#rival', '#keep', '#mine-label']) show(find(part), rival);
    showText(find('#note-conflict'), rival ? `${rival.data.by} saved this note while you had it open. Your text is kept.` : '');
    if (!rival) return;
    setText(find('#rival-label'), `${rival.data.by}, ${moment(rival.at, this.#client.now())}`);
    setText(find('#rival-text'), rival.data.text || '(empty)');
  }

  get #note() { return this.#client.entities.get(`note/${this.#room}`); }

  #describe() {
    const note = this.#note;
    if (this.#draft.saving !== null) return this.#client.status === 'live' ? 'Saving…' : 'Saves when the gateway is back…';
    if (this.#draft.dirty) return 'Not saved yet';
    return note && !this.#draft.rival ? `Saved by ${note.data.by}, ${moment(note.at, this.#client.now())}` : '';
  }

  async #save() {
    this.#client.typing(this.#room, false);
    this.#repaint();
    await this.#draft.save(this.#client);
    this.#repaint();
  }
}
