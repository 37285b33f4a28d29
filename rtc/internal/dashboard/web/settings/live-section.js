// A screen of a hub that keeps itself current. It is drawn once and then updated in place, so nothing typed is lost.

import { make, showText } from '../base/dom.js';
import { messageOf } from '../logic/replies.js';
import { Section } from './section.js';

/** A config for 500 sites changes them all within seconds. */
const AFTER_EVENT_MS = 500;
/** A colleague's change makes no event. */
const REFRESH_MS = 5000;

export class LiveSection extends Section {
  needsManage = false;
  #stale = make('p', { class: 'notice warning stale gone', role: 'status' });
  #isDrawn = false;
  #asked = 0;
  #answered = 0;

  /** Gives the markup, which `update` fills. @returns {(Node | string)[]} */
  frame() { return []; }

  /** @param {any} data from `read` */
  update(data) { void data; }

  mount() {
    super.mount();
    const refreshSoon = this.delayed(AFTER_EVENT_MS, () => document.hidden || this.refresh());
    this.onRemove(this.app.server.on('change', ({ changes }) => changes.some(({ entity }) => entity.startsWith('site/')) && refreshSoon()));
    this.onRemove(this.app.server.on('status', refreshSoon));
    this.listen(document, 'visibilitychange', refreshSoon);
    this.every(REFRESH_MS, refreshSoon);
  }

  /** @param {any} data */
  draw(data) {
    this.#isDrawn = true;
    const content = this.frame();
    this.update(data);
    return [this.#stale, ...content];
  }

  /** Reads again. A failure leaves what is shown, and says that it is old. */
  async refresh() {
    if (!this.#isDrawn || !this.isConnected) return;
    const number = ++this.#asked;
    const { data, error } = await this.read().then((data) => ({ data, error: '' }), (error) => ({ data: null, error: messageOf(error) }));
    if (number < this.#answered || !this.isConnected) return;
    this.#answered = number;
    showText(this.#stale, error && `${error} What is shown here may be out of date.`);
    if (error) return;
    const hadFocus = this.contains(document.activeElement);
    this.update(data);
    if (hadFocus && (!this.contains(document.activeElement) || document.activeElement?.closest('[hidden]'))) this.takeFocus();
  }
}
