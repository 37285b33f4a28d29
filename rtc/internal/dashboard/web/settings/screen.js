// The frame of the settings: the navigation, and the section that the URL names. A phone shows one or the other.

import { make, setAttribute } from '../base/dom.js';
import { LazyView } from '../base/lazy.js';
import { View } from '../base/view.js';
import { empty, settingsLink } from './parts.js';
import { SECTIONS } from './sections.js';

export class SettingsScreen extends View {
  #rows = SECTIONS.filter(({ onHub, hubOnly }) => (this.app.server.welcome?.hub ? onHub || hubOnly : !hubOnly));
  #links = this.#rows.filter(({ parent }) => !parent).map(({ name, label, about = '' }) =>
    settingsLink(this.app, { section: name }, { 'data-section': name }, make('span', '', label), make('span', 'quiet', about)));

  #nav = make('nav', { 'aria-label': 'Settings' }, make('h2', 'headline', 'Settings'), make('div', '', ...this.#links));
  #content = make('div', 'settings-content');
  #shown = '';
  /** Whether the admin came by a step of the guide, and so is led back to it. */ #guided = false;

  mount() {
    if (this.app.remote) return this.#sayWhere();
    this.append(this.#nav, this.#content);
    this.addEventListener('click', ({ target }) => {
      if (target instanceof Element && target.closest('nav, [data-step]')) this.#guided = !this.#nav.contains(target);
    }, { capture: true });
    this.#follow();
    this.onRemove(this.app.router.onChange(() => this.#follow() && this.takeFocus()));
  }

  takeFocus() {
    const section = /** @type {View | null} */ (this.#content.lastElementChild);
    if (section && !this.classList.contains('at-index')) section.takeFocus();
    else super.takeFocus();
  }

  /** @returns {boolean} whether another screen is shown now */
  #follow() {
    const { router } = this.app;
    const wanted = JSON.stringify([router.get('section'), router.get('item')]);
    if (wanted === this.#shown || router.get('page') !== 'settings') return false;
    this.#shown = wanted;
    const named = this.#rows.find(({ name }) => name === router.get('section'));
    const row = named ?? this.#rows[0];
    this.classList.toggle('at-index', !named);
    if (!row) return true;
    const parent = this.#rows.find(({ name }) => name === row.parent);
    for (const link of this.#links) setAttribute(link, 'aria-current', link.dataset.section === (parent ?? row).name);
    const back = parent ?? this.#rows.find(({ name }) => this.#guided && name === 'guide' && name !== row.name);
    this.#content.replaceChildren(
      settingsLink(this.app, { section: back?.name ?? '' }, back ? 'back' : 'back to-index', back?.label ?? 'Settings'),
      new LazyView(this.app, { title: row.label, load: row.load, styles: row.style ? [row.style] : [] }));
    this.parentElement?.scrollTo(0, 0);
    return true;
  }

  #sayWhere() {
    this.classList.add('elsewhere');
    this.append(make('h2', 'headline', 'Settings'), empty(
      'This site’s settings are on its own gateway',
      'You are looking at it through the hub. To change it, open the gateway’s own dashboard on the site’s network.',
      make('a', { class: 'button', href: '?page=settings' }, 'The hub’s settings')));
  }
}

customElements.define('settings-screen', SettingsScreen);
