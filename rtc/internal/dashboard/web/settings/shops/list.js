// A hub's shops, and the form that adds one.

import { make, setText } from '../../base/dom.js';
import { FieldError, Form } from '../../base/form.js';
import { hasEveryWord } from '../../logic/filter.js';
import { LiveSection } from '../live-section.js';
import { LongList } from '../long-list.js';
import { empty, notice, searchBox, settingsLink } from '../parts.js';
import { askForCodes, CODE_FIELDS, CodeCards, readShops } from './codes.js';
import { badgeOf, byName, checkName, configNote, noteOf, tallyOf } from './words.js';

/** @import { Shops } from './codes.js' */
/** @import { Shop } from './words.js' */

export class ShopsSection extends LiveSection {
  heading = 'Shops';
  lead = 'The shops that report to this hub.';
  /** @type {Shop[]} */ #shops = [];
  #outside = outsideNotice();
  #search = searchBox('Search the shops', () => this.#filter());
  #tally = make('p', { class: 'quiet found', role: 'status' });
  #list = new LongList((/** @type {Shop} */ shop) => this.#row(shop));
  #listing = make('div', 'part', make('div', 'toolbar', this.#tally, this.#search), this.#list.element);
  #none = empty('No shops yet', 'Each shop gets a code, and joins when someone enters that code at its gateway.');
  #form = new Form({
    fields: [
      { name: 'name', label: 'Name of a new shop', required: 'Give the shop a name.', check: checkName, hint: 'Names that start alike, such as north-harbour and north-market, can get config together. A name cannot be changed.', attributes: { autocapitalize: 'off', spellcheck: 'false' } },
      { more: 'More', fields: CODE_FIELDS },
    ],
    submit: 'Add and get its code',
    actions: [settingsLink(this.app, { section: 'shop-sheet' }, 'button from-sheet', 'Add from a sheet')],
    onSubmit: (values) => this.#add(values),
  });

  mount() {
    super.mount();
    // Outside the body, so that they are there even if the hub does not answer.
    this.firstElementChild?.after(new CodeCards(this.app));
  }

  read() { return readShops(this); }

  frame() { return [this.#outside, this.#form.element, this.#none, this.#listing]; }

  /** @param {Shops} reply */
  update({ sites, joining }) {
    this.#shops = sites.sort((a, b) => byName(a.id, b.id));
    this.#outside.hidden = joining;
    this.#form.element.hidden = !joining;
    this.#none.hidden = sites.length > 0 || !joining;
    this.#listing.hidden = sites.length === 0;
    this.#filter();
    this.app.repaint();
  }

  #filter() {
    const now = this.app.server.now();
    const search = this.#search.value.trim();
    const found = search ? this.#shops.filter((shop) => hasEveryWord(search, [shop.id, badgeOf(shop, now).label, shop.version, configNote(shop)].join(' '))) : this.#shops;
    setText(this.#tally, tallyOf(this.#shops, found.length));
    this.#list.set(found);
  }

  /** @param {Shop} shop */
  #row(shop) {
    const now = this.app.server.now();
    const { label, tone } = badgeOf(shop, now);
    return make('li', { 'data-key': shop.id }, settingsLink(this.app, { section: 'shop', item: shop.id }, 'entry',
      make('span', 'what', make('strong', '', shop.id), make('span', 'quiet', noteOf(shop, now))), make('span', `badge ${tone}`, label)));
  }

  /** @param {Record<string, string>} values */
  async #add({ name, ...options }) {
    // Without only_new, a name that is typed twice would end a code that is on its way to the shop.
    const { skipped: [refused] } = await askForCodes(this, '/v1/sites', { sites: [name], only_new: true, ...options }, false);
    await this.refresh();
    if (refused) {
      const shop = this.#shops.find(({ id }) => id.toLowerCase() === name.toLowerCase());
      throw new FieldError('name', `${shop?.id ?? name} was not added: ${refused.reason}.${shop ? ' For a new code, open it in the list.' : ''}`);
    }
    const input = this.#form.control('name');
    if (input.value.trim() === name) input.value = '';
  }
}

customElements.define('shops-section', ShopsSection);

function outsideNotice() {
  return notice('info',
    make('p', '', make('strong', '', 'This hub uses an outside NATS server, so it gives no join codes.')),
    make('p', '', 'That server holds the shops’ credentials. To add a shop, make its user there and put it under ', make('code', '', '[uplink]'),
      ' in the gateway’s config: it is listed here once it connects. To shut a shop out, delete its user there, and then forget it here. Shop config works as on any hub.'));
}
