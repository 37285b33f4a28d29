// Keeps the screen on, and says so when it cannot: a dark screen shows no problem.

import { make, showText } from '../base/dom.js';
import { View } from '../base/view.js';

const NEEDS_TAP = 'The screen may sleep: tap to keep it on';
const REFUSED = 'The screen may sleep: the browser refused to keep it on';
// On an iPad, the Wake Lock API came with Safari 16.4.
const UNSUPPORTED = `The screen may sleep: ${isSecureContext ? 'this browser cannot keep it on' : 'keeping it on needs HTTPS'}`;

export class WakeLock extends View {
  /** A tap anywhere does the same. The button is for the keyboard. */
  #button = make('button', { class: 'wake-lock plain', type: 'button' });
  /** @type {WakeLockSentinel | null} */ #lock = null;
  /** Empty while the screen is held on. */ #problem = navigator.wakeLock ? '' : UNSUPPORTED;

  mount() {
    this.append(make('div', { role: 'status' }, this.#button));
    if (!navigator.wakeLock) return;
    // WebKit grants the lock only during a gesture, and sends a click only to an element that listens for one.
    this.listen(this.closest('.page') ?? this, 'click', () => this.#request(REFUSED));
    // Other browsers need no gesture, so a kiosk needs nobody. Hiding the page releases the lock.
    this.listen(document, 'visibilitychange', () => this.#request(NEEDS_TAP));
    this.onRemove(() => this.#lock?.release());
    this.#request(NEEDS_TAP);
  }

  paint() {
    if (!this.#problem) this.#button.blur();
    showText(this.#button, this.#problem);
  }

  /** @param {string} problemIfRefused */
  async #request(problemIfRefused) {
    if (document.hidden || this.#lock) return;
    try {
      this.#hold(await navigator.wakeLock.request('screen'));
    } catch {
      if (!this.#lock) this.#setProblem(problemIfRefused);
    }
  }

  /** @param {WakeLockSentinel} lock */
  #hold(lock) {
    this.#lock = lock;
    this.#setProblem('');
    this.listen(lock, /** @type {any} */ ('release'), () => {
      this.#lock = null;
      this.#setProblem(NEEDS_TAP);
    });
  }

  /** @param {string} problem */
  #setProblem(problem) {
    this.#problem = problem;
    this.app.repaint();
  }
}

customElements.define('wall-wake-lock', WakeLock);
