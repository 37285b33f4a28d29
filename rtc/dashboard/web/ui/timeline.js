// A room's timeline: its history from the gateway, with live events added as they come.

import { messageOf, read } from './actions.js';
import { fill, find, make, onPress, say, show } from './dom.js';
import { icon } from './icons.js';
import { tell } from './story.js';
import { moment } from './time.js';

/** @import { Client, RelayEvent } from '../client/siterelay.d.ts' */

const PAGE = 30;

export class Timeline {
  #client;
  #repaint;
  #day = 0;
  #view = emptyView('');

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#repaint = repaint;
    client.on('change', ({ changes, source }) => {
      const { room } = this.#view;
      for (const { entity, event } of changes) {
        if (event && source !== 'snapshot' && (entity === `device/${room}` || entity === `note/${room}`)) this.#add([event]);
      }
    });
    // A snapshot skips events, and may be of another history altogether.
    client.on('recovered', ({ by }) => (by === 'snapshot' || this.#view.error) && this.open(this.#view.room));
    onPress(find('#earlier'), () => {
      this.#view.limit += PAGE;
      return this.#load(this.#view.events.at(-1)?.seq);
    });
  }

  /** @param {string} room */
  open(room) {
    this.#view = emptyView(room);
    if (this.#client.welcome) this.#load();
  }

  paint() {
    const view = this.#view;
    const now = this.#client.now();
    // After midnight, yesterday's times need their date.
    const day = new Date(now).getDate();
    if (!view.changed && day === this.#day) return;
    view.changed = false;
    this.#day = day;
    const items = view.events.flatMap((event, index) => {
      const previous = view.events.find((other, i) => i > index && other.entity === event.entity);
      return tell(event, previous).map(({ text, quote, standing }) => {
        const item = make('li', '', standing ? icon(standing) : make('span', 'dot'),
          make('div', '', text, quote ? make('blockquote', '', quote) : ''), make('time', '', moment(event.at, now)));
        if (standing) item.dataset.standing = standing;
        return item;
      });
    });
    fill(find('#timeline'), items);
    say(find('#timeline-state'), view.error || (view.loaded && items.length === 0 ? 'Nothing yet.' : ''));
    show(find('#earlier'), view.more);
  }

  /** @param {RelayEvent[]} events */
  #add(events) {
    const view = this.#view;
    const bySeq = new Map([...view.events, ...events].map((event) => [event.seq, event]));
    view.more ||= bySeq.size > view.limit;
    view.events = [...bySeq.values()].sort((a, b) => b.seq - a.seq).slice(0, view.limit);
    view.changed = true;
  }

  /** @param {number} [before] */
  async #load(before) {
    const view = this.#view;
    try {
      const { events, more } = await read(this.#client, '/v1/history', { device: view.room, limit: PAGE, ...(before && { before }) });
      Object.assign(view, { more, loaded: true, error: '' });
      if (view === this.#view) this.#add(events ?? []);
    } catch (error) {
      Object.assign(view, { error: `No history. ${messageOf(error)}`, changed: true });
    }
    this.#repaint();
  }
}

/** `events` are the newest `limit`, newest first. @param {string} room */
function emptyView(room) {
  return { room, events: /** @type {RelayEvent[]} */ ([]), limit: PAGE, more: false, loaded: false, error: '', changed: true };
}
