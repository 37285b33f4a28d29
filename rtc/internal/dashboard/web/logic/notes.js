// The drafts of notes, which outlast their editors. They are never stored: their text may be anything.

import { nameFor } from './commands.js';
import { Draft } from './draft.js';

/** @import { Client, Note, RelayEvent } from '../client/siterelay.d.ts' */
/** @import { ActionQueue } from './queue.js' */

/** The room of the site's own note. Any other room is a device's id. */
export const SITE_ROOM = 'site';

/** @param {string} room */
const actionKey = (room) => `note ${room}`;

export class Notes {
  #client;
  #actions;
  /** @type {Map<string, Draft>} */ #drafts = new Map();

  /** @param {Client} client @param {ActionQueue} actions */
  constructor(client, actions) {
    this.#client = client;
    this.#actions = actions;
    client.on('recovered', (recovery) => {
      if (recovery.by !== 'snapshot' || !['from_the_hub', 'from_the_site'].includes(recovery.reason)) return;
      for (const draft of this.#drafts.values()) draft.renumber();
    });
  }

  get hasUnsavedText() { return [...this.#drafts.values()].some((draft) => draft.unsaved); }

  /** The note as the gateway has it. @param {string} room @returns {RelayEvent<Note> | undefined} */
  saved(room) { return this.#client.entities.get(`note/${room}`); }

  /** A room's draft, for its editor. Call `release` when that goes. @param {string} room */
  open(room) {
    const draft = this.#drafts.get(room) ?? new Draft();
    this.#drafts.set(room, draft);
    return draft;
  }

  /** Forgets a draft that holds nothing of the operator's. @param {string} room */
  release(room) {
    const draft = this.#drafts.get(room);
    if (!draft?.unsaved && !draft?.saving) this.#drafts.delete(room);
  }

  discardAll() { this.#drafts.clear(); }

  /** Has a draft take in the saved note. That may change its text, which the editor must then show at once. @param {string} room */
  update(room) {
    const draft = this.open(room);
    draft.receive(this.saved(room));
    // A failure is past once nothing is left to save.
    if (!draft.unsaved && !draft.saving) this.#actions.forget(actionKey(room));
  }

  /** Queues a save of the draft's text, in place of any that still waits. @param {string} room */
  save(room) {
    const draft = this.open(room);
    if (draft.unchanged) return this.#actions.forget(actionKey(room));
    if (!draft.unsaved || draft.conflict) return;
    const save = draft.beginSave();
    this.#actions.add({
      label: room === SITE_ROOM ? 'Save the site note' : `Save the note: ${nameFor(this.#client, room)}`,
      key: actionKey(room),
      command: 'note.save',
      obstacle: () => {
        draft.receive(this.saved(room));
        return draft.conflict ? `${draft.conflict.data.by} saved it first. Open the note to choose, before you leave this page.` : '';
      },
      args: () => ({ room, ...save.send() }),
      onResult: save.finish,
    });
  }
}
