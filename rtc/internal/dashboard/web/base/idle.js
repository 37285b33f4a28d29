// Whether the operator has left the page alone for long enough that things may move.

/** @import { View } from './view.js' */

const IDLE_MS = 5000;
const ACTIVITY = /** @type {const} */ (['pointermove', 'pointerdown', 'keydown', 'wheel', 'touchmove']);

export class Idle {
  #activeAt = -Infinity;
  #view;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #timer;

  /** @param {View} view */
  constructor(view) { this.#view = view; }

  /** Call it in the view's `mount`. */
  watch() {
    const view = this.#view;
    for (const type of ACTIVITY) view.listen(window, type, () => this.postpone(), { passive: true, capture: true });
    // The browser's Back is none of those.
    view.onRemove(view.app.router.onChange(() => this.postpone()));
    view.onRemove(() => clearTimeout(this.#timer));
  }

  get reached() { return this.#remainingMs <= 0; }

  postpone() { this.#activeAt = performance.now(); }

  /** Has the page painted again once it may be idle. @param {unknown} wanted whether anything waits for that @param {number} [leastMs] */
  repaintWhenReached(wanted, leastMs = 0) {
    clearTimeout(this.#timer);
    if (wanted) this.#timer = setTimeout(this.#view.app.repaint, Math.max(leastMs, this.#remainingMs));
  }

  get #remainingMs() { return this.#activeAt + IDLE_MS - performance.now(); }
}
