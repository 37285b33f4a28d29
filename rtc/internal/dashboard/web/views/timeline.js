// The timeline of a device or of the site's note: what changed, when, and who did it.

import { button, make, setChildren, show, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { RoomHistory } from '../logic/history.js';
import { messageOf } from '../logic/replies.js';
import { moment } from '../logic/time.js';
import { archiveOf, ask, idIn } from '../session/archive.js';

/** @import { App } from '../base/app.js' */
/** @import { Occasions } from '../client/siterelay.d.ts' */
/** @import { Line } from '../logic/event-lines.js' */

export class Timeline extends View {
  #room;
  /** One history keeps to one archive, since a hub and its site number their events differently. */
  #archive = archiveOf(this.app.client);
  #history = this.#newHistory();
  /** @type {(() => void)[]} */ #subscriptions = [];
  #error = '';
  /** Counts live changes, to tell whether one came during a request. */ #liveChanges = 0;
  /** The day on which the list was last drawn, or empty once it has changed. After midnight, its times need their date. */
  #drawnOn = '';

  #list = make('ol', 'timeline');
  #state = make('p', 'timeline-state quiet');
  #earlier = button('earlier plain', 'Show earlier', () => this.#load((history) => history.showEarlier()));

  /** @param {App} app @param {string} room */
  constructor(app, room) {
    super(app);
    this.#room = room;
  }

  mount() {
    const { client } = this.app;
    this.append(make('section', '', make('h3', '', 'Timeline'), this.#list, this.#state, this.#earlier));
    this.onRemove(client.on('recovered', () => {
      if (archiveOf(client).client !== this.#archive.client) this.#startOver();
    }));
    this.onRemove(() => this.#unsubscribe());
    this.#startOver();
  }

  paint() {
    const now = this.#archive.client.now();
    const today = new Date(now).toDateString();
    if (this.#drawnOn === today) return;
    this.#drawnOn = today;
    const { lines, loaded, hasEarlier } = this.#history;
    setChildren(this.#list, lines.map((line) => itemOf(line, now)));
    showText(this.#state, this.#error || (loaded && lines.length === 0 ? 'Nothing yet.' : ''));
    show(this.#earlier, hasEarlier);
  }

  #startOver() {
    this.#unsubscribe();
    this.#archive = archiveOf(this.app.client);
    this.#history = this.#newHistory();
    this.#error = '';
    this.#redraw();
    const { client } = this.#archive;
    this.#subscriptions = [
      client.on('change', (detail) => this.#takeChanges(detail)),
      client.on('recovered', ({ by }) => {
        // A snapshot skips events, and may be of another log altogether.
        if (by === 'snapshot' || this.#error) this.#startOver();
      }),
    ];
    if (client.welcome) this.#load((history) => history.load());
  }

  #unsubscribe() {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
  }

  #newHistory() {
    const archive = this.#archive;
    return new RoomHistory(async (page) => {
      const reply = await ask(archive, '/v1/history', { device: idIn(archive, this.#room), ...page }, this.signal);
      return reply.json();
    }, () => this.#redraw());
  }

  /** @param {Occasions['change']} detail */
  #takeChanges({ changes, source }) {
    if (source === 'snapshot') return;
    const id = idIn(this.#archive, this.#room);
    const own = changes.filter(({ entity }) => entity === `device/${id}` || entity === `note/${id}`);
    const events = own.flatMap(({ event }) => event ?? []);
    if (events.length === 0) return;
    this.#history.addLive(events);
    this.#liveChanges++;
    // The device may not have existed when its history was asked for.
    if (this.#error) this.#load((history) => history.load());
  }

  /** @param {(history: RoomHistory) => Promise<void>} read */
  async #load(read) {
    const history = this.#history;
    const liveChanges = this.#liveChanges;
    const error = await read(history).then(() => '', (failure) => `No history. ${messageOf(failure)}`);
    if (history !== this.#history) return;
    this.#error = error;
    this.#redraw();
    // The device may have appeared while the refusal was on its way.
    if (error && liveChanges !== this.#liveChanges) await this.#load((same) => same.load());
  }

  #redraw() {
    this.#drawnOn = '';
    this.app.repaint();
  }
}

customElements.define('room-timeline', Timeline);

/** @param {Line & {at: number}} line @param {number} now */
function itemOf({ text, quote, standing, at }, now) {
  return make('li', standing ? { 'data-standing': standing } : '',
    standing ? icon(standing) : make('span', 'dot'),
    make('div', '', text, quote ? make('blockquote', '', quote) : ''),
    make('time', '', moment(at, now)));
}
