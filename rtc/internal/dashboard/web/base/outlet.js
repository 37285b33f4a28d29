// A place on the screen that shows whichever view of the table the URL names for it.

import { View } from './view.js';

/** @import { App } from './app.js' */

/**
 * @typedef {object} Route One entry of the table of views.
 * @property {'page' | 'panel' | 'dialog'} slot Where it is shown, and the URL's parameter that names it.
 * @property {string} name As in `?dialog=NAME`. A view with an empty name is shown when the URL names no other.
 * @property {new (app: App) => View} view
 * @property {(app: App) => boolean} [when] It is shown, and offered, only while this holds.
 * @property {string} [about] A parameter of the URL. The view is mounted anew when that changes.
 * @property {string} [menu] Its label in the menu, if it is to be there.
 */

/** @param {App} app @param {Route} route */
export const isAvailable = (app, route) => route.when?.(app) ?? true;

/** The route that a slot shows now. @param {App} app @param {Route['slot']} slot @param {Route[]} routes */
export function routeFor(app, slot, routes) {
  const named = (/** @type {string} */ name) => routes.find((route) => route.slot === slot && route.name === name && isAvailable(app, route));
  return named(app.router.get(slot)) ?? named('');
}

export class Outlet extends View {
  #slot;
  #routes;
  /** @type {{route?: Route, subject?: string}} */ #shown = {};

  /** @param {App} app @param {Route['slot']} slot @param {Route[]} routes */
  constructor(app, slot, routes) {
    super(app);
    this.#slot = slot;
    this.#routes = routes;
  }

  mount() {
    this.#shown = {};
    this.dataset.slot = this.#slot;
    // Without waiting for a frame, so that the next key already goes to the new view.
    this.onRemove(this.app.router.onChange((reopened) => {
      const before = this.#shown;
      this.paint();
      const openedAgain = reopened === before.route?.about;
      if (this.#shown !== before || openedAgain) /** @type {View | null} */ (this.firstElementChild)?.takeFocus();
    }));
  }

  paint() {
    const route = routeFor(this.app, this.#slot, this.#routes);
    const subject = route?.about && this.app.router.get(route.about);
    if (route === this.#shown.route && subject === this.#shown.subject) return;
    this.#shown = { route, subject };
    this.replaceChildren();
    if (route) this.append(new route.view(this.app));
  }
}

customElements.define('view-outlet', Outlet);
