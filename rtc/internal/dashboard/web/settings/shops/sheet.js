// Adds the shops of a spreadsheet: the file is chosen, what it would do is shown, and then the codes are made.

import { button, errorLine, make } from '../../base/dom.js';
import { Form } from '../../base/form.js';
import { count, sentence } from '../../logic/text.js';
import { copyOfSheet, ENCODING, SHEET_TIMEOUT_MS, sheetPicker } from '../file-picker.js';
import { longList } from '../long-list.js';
import { attempt, confirmStep, empty, part, settingsLink } from '../parts.js';
import { Previews } from '../previews.js';
import { Section } from '../section.js';
import { askForCodes, CODE_FIELDS, CodeCards, readShops } from './codes.js';
import { awaitsCode, byName } from './words.js';

/** @import { Added, Shops, Skipped } from './codes.js' */

const PATH = '/v1/sites/sheet';

export class ShopSheet extends Section {
  heading = 'Add shops from a sheet';
  lead = 'Each new shop gets a code. Those that the hub has are skipped, so the same sheet can be sent again as the chain grows.';
  needsManage = false;

  /** A copy, so that what is added is what was previewed. @type {Blob | undefined} */
  #content;
  #previews = new Previews(this);
  #picker = sheetPicker('One row for each shop, in a column headed Shop, Site, Store or Name.', (file) => this.#take(file));
  #form = new Form({ intro: [this.#picker.element], fields: [{ more: 'More', fields: [...CODE_FIELDS, ENCODING] }], submit: 'Preview', onSubmit: () => void this.#preview() });

  mount() {
    super.mount();
    this.firstElementChild?.after(new CodeCards(this.app, ({ isSheet }) => isSheet));
  }

  read() { return readShops(this); }

  /** @param {Shops} reply */
  draw({ sites, joining }) {
    if (!joining) return [empty('This hub gives no join codes', 'It uses an outside NATS server, and shops are added there.', settingsLink(this.app, { section: 'shops' }, 'button', 'Back to the list'))];
    // Every choice previews by itself. The button stays, unseen, for Enter in a field.
    this.#form.button.hidden = true;
    this.#form.element.onchange = ({ target }) => target instanceof Element && !target.matches('[type=file]') && this.#preview();
    return [this.#form.element, this.#previews.element, sites.some(awaitsCode) ? this.#renewal() : ''];
  }

  /** @param {File} file */
  async #take(file) {
    this.#content = undefined;
    this.#previews.show();
    this.#form.control('encoding').value = '';
    this.#picker.showChosen(file);
    await this.#form.attempt(async () => { this.#content = await copyOfSheet(file, 'shops'); });
    await this.#preview();
  }

  #preview() {
    const body = this.#content;
    if (!body) return this.#previews.settled;
    const path = `${PATH}?${new URLSearchParams(this.#form.values)}`;
    return this.#previews.start((isLatest) => this.#form.attempt(async () => {
      try {
        const preview = await this.request('POST', `${path}&preview=true`, { body, signal: this.signal, timeoutMs: SHEET_TIMEOUT_MS });
        if (isLatest()) this.#showPreview(preview, () => this.#add(path, body));
      } catch (error) {
        if (!isLatest()) return;
        this.#previews.show();
        throw error;
      }
    }));
  }

  /** @param {Added} preview @param {() => unknown} add */
  #showPreview({ codes, skipped }, add) {
    const error = errorLine();
    const shops = count(codes.length, 'shop');
    const outcome = `${codes.length > 0 ? `Nothing is added yet. ${shops} would get a code.` : 'This sheet adds no shop.'}${skipped.length > 0 ? ` ${count(skipped.length, 'row is', 'rows are')} skipped.` : ''}`;
    this.#previews.show(
      make('div', 'card', make('p', { class: 'outcome', role: 'status' }, outcome), error,
        make('div', 'buttons', ...codes.length > 0 ? [button('primary apply', `Add ${shops}`, () => attempt(error, add))] : [])),
      skippedPart(skipped),
      codes.length > 0 ? part('Will be added', 'Under these names, which cannot be changed.', longList(codes, ({ site }) => make('li', '', make('div', 'entry', site)))) : '');
  }

  /** @param {string} path @param {Blob} body */
  async #add(path, body) {
    const added = await askForCodes(this, path, body, true);
    // A colleague has added them since the preview.
    if (added.codes.length === 0) return this.#showPreview(added, () => {});
    if (this.#content === body) this.#content = undefined;
    this.#previews.show(skippedPart(added.skipped));
  }

  #renewal() {
    const error = errorLine();
    const ask = async () => {
      const names = (await this.read()).sites.filter(awaitsCode).map(({ id }) => id).sort(byName);
      if (names.length === 0) throw new Error('Every shop has joined by now.');
      const { expires, address } = this.#form.values;
      confirmStep(this, {
        title: `New codes for ${count(names.length, 'shop')}?`,
        text: 'Their earlier codes will stop working, also those that are on their way to a shop.',
        verb: 'End them and get new codes',
        action: () => askForCodes(this, '/v1/sites', { sites: names, expires, address }, true),
      });
    };
    return make('div', 'card', part('Lost the codes?', 'Every shop that has not joined can get a new one, in one file.'),
      error, make('div', 'buttons', button('renew', 'New codes…', () => attempt(error, ask))));
  }
}

customElements.define('shop-sheet', ShopSheet);

/** @param {Skipped[]} skipped */
function skippedPart(skipped) {
  if (skipped.length === 0) return '';
  return part('Skipped', '', longList(skipped, ({ row, name, reason }) => make('li', 'skipped', make('div', 'entry',
    make('div', 'what', make('strong', '', make('bdi', '', name)), make('span', 'quiet', sentence(reason))), make('span', 'quiet', `Row ${row}`)))));
}
