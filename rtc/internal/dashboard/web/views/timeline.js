// A room's timeline: its history from the gateway, with live events added as they come.

import { find, make, onPress, setChildren, show, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { messageOf } from '../logic/replies.js';
import { isSitesOwn, tell } from '../logic/story.js';
import { moment } from '../logic/time.js';
import { archiveOf, ask, idIn } from '../session/archive.js';

/** @import { Client, RelayEvent } from '../client/siterelay.d.ts' */
/** @import { Archive } from '../session/archive.js' */

const PAGE = 30;

export class Timeline {
  #client;
  #repaint;
  #day = 0;
  #view;
  /** @type {(() => void)[]} */ #subscriptions = [];

  /** @param {Client} client @param {() => void} repaint */
  constructor(client, repaint) {
    this.#client = client;
    this.#repaint = repaint;
    this.#view = emptyView('', archiveOf(client));
    client.on('recovered', () => archiveOf(client).client !== this.#view.archive.client && this.open(this.#view.room));
    onPress(find('#earlier'), () => {
      this.#view.limit += PAGE;
      return this.#load(this.#view.events.at(-1)?.seq);
    });
  }

  /** A view keeps to one archive, since a hub and its site number their events differently. @param {string} room */
  open(room) {
    const archive = archiveOf(this.#client);
    const entities = ['device', 'note'].map((type) => `${type}/${idIn(archive, room)}`);
    this.#view = emptyView(room, archive);
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.#subscriptions = [
      archive.client.on('change', ({ changes, source }) => {
        const events = changes.flatMap(({ entity, event }) => (event && source !== 'snapshot' && entities.includes(entity) ? [event] : []));
        if (events.length === 0) return;
        this.#add(events);
        this.#repaint();
        // The device may not have existed when its history was asked for.
        if (this.#view.error) this.#load();
      }),
      // A snapshot skips events, and may be of another history altogether.
      archive.client.on('recovered', ({ by }) => (by === 'snapshot' || this.#view.error) && this.open(room)),
    ];
    if (archive.client.welcome) this.#load();
  }

  paint() {
    const view = this.#view;
    const now = view.archive.client.now();
    // After midnight, yesterday's times need their date.
    const day = new Date(now).getDate();
    if (!view.changed && day === this.#day) return;
    view.changed = false;
    this.#day = day;
    const events = view.events.filter(isSitesOwn);
    const items = events.flatMap((event, index) => {
      const previous = events.find((other, i) => i > index && other.entity === event.entity);
      return tell(event, previous).map(({ text, quote, standing, at = event.at }) => {
        const item = make('li', '', standing ? icon(standing) : make('span', 'dot'),
          make('div', '', text, quote ? make('blockquote', '', quote) : ''), make('time', '', moment(at, now)));
        if (standing) item.dataset.standing = standing;
        return item;
      });
    });
    setChildren(find('#timeline'), items);
    showText(find('#timeline-state'), view.error || (view.loaded && items.length === 0 ? 'Nothing yet.' : ''));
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
      const query = { device: idIn(view.archive, view.room), limit: PAGE, ...(before && { before }) };
      const { events, more } = await (await ask(view.archive, '/v1/history', query)).json();
      Object.assign(view, { more, loaded: true, error: '' });
      if (view === this.#view) this.#add(events ?? []);
    } catch (error) {
      Object.assign(view, { error: `No history. ${messageOf(error)}`, changed: true });
    }
    this.#repaint();
  }
}

/** `events` are the newest `limit`, newest first. @param {string} room @param {Archive} archive */
function emptyView(room, archive) {
  return { room, archive, events: /** @type {RelayEvent[]} */ ([]), limit: PAGE, more: false, loaded: false, error: '', changed: true };
}
