// One shop: how it stands, a code for its gateway or for a new one, and its removal.

import { button, definitions, make, setChildren, setText } from '../../base/dom.js';
import { FormField } from '../../base/field.js';
import { isNotJoined } from '../../logic/devices.js';
import { refusalOf, setupOf } from '../../logic/site-setup.js';
import { LiveSection } from '../live-section.js';
import { confirmStep, missing } from '../parts.js';
import { askForCodes, CODE_FIELDS, CodeCards, heldBy, readShops } from './codes.js';
import { awaitsCode, badgeOf, codeNote, configNote } from './words.js';

/** @import { Shops } from './codes.js' */
/** @import { Shop } from './words.js' */

export class ShopSection extends LiveSection {
  heading = this.item || 'Shop';
  /** @type {Shop | undefined} */ #shop;
  #joining = true;
  #missing = missing(this.app, 'shop', 'shops');
  #facts = make('dl', 'card facts');
  #open = make('a', { class: 'button', href: `?${new URLSearchParams({ site: this.item })}` }, 'Open its dashboard');
  #newCode = button('new-code', '', () => this.#shop && this.#askForCode(this.#shop));
  #remove = button('danger last remove', '', () => this.#shop && (this.#joining ? this.#askToRemove(this.#shop) : this.#askToForget(this.#shop)));
  #buttons = make('div', 'buttons', this.#open, this.#newCode, this.#remove);

  mount() {
    super.mount();
    this.firstElementChild?.after(new CodeCards(this.app, ({ isSheet, codes }) => !isSheet && codes[0].site === this.item));
  }

  read() { return readShops(this); }

  frame() { return [this.#missing, this.#facts, this.#buttons]; }

  /** @param {Shops} reply */
  update({ sites, joining }) {
    const shop = sites.find(({ id }) => id === this.item);
    this.#shop = shop;
    this.#joining = joining;
    this.#missing.hidden = Boolean(shop);
    this.#facts.hidden = this.#buttons.hidden = !shop;
    if (!shop) return;
    const now = this.app.server.now();
    setChildren(this.#facts, definitions([
      ['State', [badgeOf(shop, now).label, shop.detail].filter(Boolean).join('. ')],
      ['Version', shop.version ?? ''],
      ['Set-up', [refusalOf(shop), setupOf(shop)].filter(Boolean).join(' ') || configNote(shop)],
      ['Join code', codeNote(shop, now)],
    ]));
    this.#open.hidden = isNotJoined(shop);
    this.#newCode.hidden = !joining;
    setText(this.#newCode, awaitsCode(shop) ? 'New code…' : 'Replace its gateway…');
    setText(this.#remove, joining ? 'Remove…' : 'Forget…');
    this.app.repaint();
  }

  /** @param {Shop} shop */
  #askForCode(shop) {
    const replace = !awaitsCode(shop);
    const fields = CODE_FIELDS.map((field) => new FormField(field));
    confirmStep(this, {
      title: replace ? `Replace the gateway of ${shop.id}?` : `A new code for ${shop.id}?`,
      text: effectOfCode(shop),
      details: [make('details', 'more', make('summary', '', 'More'), make('div', 'form-fields', ...fields.map(({ element }) => element)))],
      verb: 'Get a code',
      style: 'primary',
      action: async () => {
        await askForCodes(this, '/v1/sites', { sites: [shop.id], replace, ...Object.fromEntries(fields.map(({ name, value }) => [name, value])) }, false);
        this.refresh();
      },
    });
  }

  /** @param {Shop} shop */
  #askToRemove(shop) {
    const { id } = shop;
    confirmStep(this, {
      title: `Remove ${id}?`,
      text: awaitsCode(shop)
        ? 'Its code will stop working.'
        : 'Its gateway is shut out at once, and works on by itself. The hub forgets the shop, its devices and the copy of its config. For a new gateway at the same shop, replace the gateway instead.',
      verb: 'Remove',
      action: async () => {
        await this.request('DELETE', `/v1/sites/${encodeURIComponent(id)}`);
        heldBy(this.app).dropSites([id]);
        this.finish(`${id} is removed.`, 'shops');
      },
    });
  }

  /** @param {Shop} shop */
  #askToForget({ id }) {
    confirmStep(this, {
      title: `Forget ${id}?`,
      text: 'This takes a silent shop and its devices off the lists. It comes back if its gateway connects again, so first delete its user on the NATS server.',
      verb: 'Forget',
      action: async () => {
        await this.request('POST', `/v1/sites/${encodeURIComponent(id)}/forget`);
        this.finish(`${id} is forgotten.`, 'shops');
      },
    });
  }
}

customElements.define('shop-section', ShopSection);

/** @param {Shop} shop */
function effectOfCode(shop) {
  if (awaitsCode(shop)) return 'Its earlier code will stop working.';
  return [
    shop.state === 'online' && 'Its present gateway is online.',
    'You get a code for the new gateway. The old one is shut out when that code is used, and not before.',
    shop.config?.state === 'unmanaged' ? 'The old one takes no config from the hub, so expect to set the new one up at the shop.' : 'The new one gets the shop’s config back from the hub.',
    shop.code_expires && 'The earlier code will stop working.',
  ].filter(Boolean).join(' ');
}
