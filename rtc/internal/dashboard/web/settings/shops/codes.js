// Asks for join codes, and shows those that the page holds (held.js).

import { button, make, setText, showText } from '../../base/dom.js';
import { saveFile } from '../../base/save-file.js';
import { toast } from '../../base/toast.js';
import { View } from '../../base/view.js';
import { listed } from '../../logic/people.js';
import { count } from '../../logic/text.js';
import { moment } from '../../logic/time.js';
import { SHEET_TIMEOUT_MS } from '../file-picker.js';
import { confirmStep } from '../parts.js';
import { RequestError } from '../request.js';
import { HeldCodes, needsSaving } from './held.js';
import { csvOf, joinLine } from './words.js';

/** @import { App } from '../../base/app.js' */
/** @import { Field } from '../../base/field.js' */
/** @import { Section } from '../section.js' */
/** @import { Batch } from './held.js' */
/** @import { Code, Shop } from './words.js' */

/** @typedef {{row?: number, name: string, reason: string}} Skipped */
/** @typedef {{codes: Code[], addresses: string[], skipped: Skipped[]}} Added */
/** @typedef {{sites: Shop[], joining: boolean}} Shops */

/** @type {Field[]} Their names are the request's keys. */
export const CODE_FIELDS = [
  { name: 'expires', label: 'A code works for', value: '7d', options: [['1d', '1 day'], ['7d', '7 days'], ['30d', '30 days'], ['90d', '90 days']] },
  { name: 'address', label: 'The hub’s address, as the shop reaches it', hint: 'Such as hub.example.com. Empty for the hub’s own setting.', attributes: { autocapitalize: 'off', spellcheck: 'false' } },
];

/** @type {WeakMap<App, HeldCodes>} */
const HELD = new WeakMap();

/** @param {App} app */
export function heldBy(app) {
  const known = HELD.get(app);
  if (known) return known;
  const held = new HeldCodes();
  HELD.set(app, held);
  app.losses.add(() => held.loss);
  return held;
}

/** @param {Section} section @returns {Promise<Shops>} */
export const readShops = (section) => heldBy(section.app).follow(() => section.request('GET', '/v1/sites'));

/** @param {Section} section @param {string} path @param {unknown} body @param {boolean} isSheet @returns {Promise<Added>} */
export async function askForCodes(section, path, body, isSheet) {
  const { app } = section;
  try {
    const added = await heldBy(app).take(section.request('POST', path, { body, timeoutMs: SHEET_TIMEOUT_MS }), isSheet);
    if (!section.isConnected && added.codes.length > 0) toast('The codes are ready in Settings, under Shops.');
    app.repaint();
    return added;
  } catch (error) {
    if (!(error instanceof RequestError) || error.status !== 0) throw error;
    throw new Error(`${error.message} If it did make a code, that one is lost: ask for a new one.`, { cause: error });
  }
}

export class CodeCards extends View {
  #shows;
  /** @type {Map<Batch, {element: HTMLElement, update: () => void}>} */ #cards = new Map();
  #isPainted = false;

  /** @param {App} app @param {(batch: Batch) => boolean} [shows] if not all */
  constructor(app, shows = () => true) {
    super(app);
    this.#shows = shows;
  }

  mount() {
    const held = heldBy(this.app);
    // One that has ended is news only on the screen where that happened.
    for (const batch of held.batches.filter(({ ended }) => ended)) held.drop(batch);
  }

  paint() {
    const batches = heldBy(this.app).batches.filter(this.#shows);
    for (const [batch, { element }] of this.#cards) {
      if (batches.includes(batch)) continue;
      if (element.contains(document.activeElement)) /** @type {View | null} */ (this.closest('.section'))?.takeFocus();
      element.remove();
      this.#cards.delete(batch);
    }
    for (const batch of batches.filter((each) => !this.#cards.has(each)).reverse()) {
      const card = batch.isSheet ? this.#sheetCard(batch) : this.#codeCard(batch);
      this.#cards.set(batch, card);
      this.prepend(card.element);
      card.update();
      // The card and not a button, so that a second Enter does nothing.
      if (this.#isPainted) card.element.focus();
    }
    for (const { update } of this.#cards.values()) update();
    this.#isPainted = true;
  }

  /** @param {Batch} batch */
  #codeCard(batch) {
    const [{ site, code }] = batch.codes;
    const [before, after] = joinLine(code).split(code);
    const line = make('code', { class: 'join-line', translate: 'no' }, before, make('span', '', code), after);
    const status = make('p', { class: 'saved', role: 'status' });
    const title = make('h3', '');
    const copied = () => {
      batch.isSaved = true;
      setText(status, 'Copied.');
    };
    const copy = button('primary copy', 'Copy', async () => {
      try {
        await navigator.clipboard.writeText(joinLine(code));
        copied();
      } catch {
        // A page on plain HTTP has no clipboard.
        getSelection()?.selectAllChildren(line);
        setText(status, 'This browser does not let the page copy. The line is selected: copy it yourself.');
      }
    });
    line.addEventListener('copy', () => String(getSelection()).includes(code) && copied());
    const steps = make('div', 'steps',
      make('p', '', 'Run this on the shop’s gateway, with ', make('code', '', 'sudo'), ' in front if that runs as a service:'), line,
      make('p', 'quiet', `It works once, ${this.#termsOf(batch)} The two options let this hub send config, and its operators act at the shop.`));
    const element = this.#card(batch, `The code for ${site}`, title, steps, copy, status);
    const update = () => {
      setText(title, batch.ended ? { used: `${site} has joined`, replaced: `A newer code for ${site} has ended this one` }[batch.ended] : `The code for ${site}`);
      if (!batch.ended || steps.hidden) return;
      if (document.activeElement === copy) element.focus();
      steps.hidden = copy.hidden = true;
      showText(status, '');
      element.classList.add(batch.ended);
    };
    return { element, update };
  }

  /** @param {Batch} batch */
  #sheetCard(batch) {
    const status = make('p', { class: 'saved', role: 'status' });
    const title = make('h3', '');
    const names = make('p', '');
    const download = button('primary download', 'Download the codes', () => {
      saveFile({ content: new Blob([csvOf(batch.codes)], { type: 'text/csv' }), name: 'join-codes.csv' });
      batch.isSaved = true;
      setText(status, 'Look for join-codes.csv among your downloads.');
    });
    const steps = make('div', 'steps', names,
      make('p', 'quiet', `The file has the line to run at each shop. Keep it as you would passwords. Each code works once, ${this.#termsOf(batch)}`));
    const update = () => {
      setText(title, `Codes for ${count(batch.codes.length, 'shop')}`);
      setText(names, listed(batch.codes.map(({ site }) => site)));
    };
    return { element: this.#card(batch, 'The codes of a sheet', title, steps, download, status), update };
  }

  /** @param {Batch} batch */
  #termsOf({ codes, addresses }) {
    return `until ${moment(codes[0].expires, this.app.server.now())}, and the hub cannot show it again. The shop must reach ${addresses.join(' or ')}.`;
  }

  /** @param {Batch} batch @param {string} label @param {HTMLElement} title @param {Node} steps @param {Node} save @param {Node} status */
  #card(batch, label, title, steps, save, status) {
    title.setAttribute('aria-live', 'polite');
    return make('div', { 'class': 'card code-card', 'role': 'group', 'aria-label': label, 'tabindex': -1 },
      title, steps, make('div', 'buttons', save, status, button('last done', 'Done', () => this.#putAway(batch))));
  }

  /** Asks even after a copy, since the clipboard may hold something else by now. @param {Batch} batch */
  #putAway(batch) {
    const drop = () => {
      heldBy(this.app).drop(batch);
      this.app.repaint();
    };
    if (batch.ended) return drop();
    const [them, saved] = batch.isSheet ? ['these codes', 'downloaded'] : ['this code', 'copied'];
    confirmStep(this, {
      title: `Put ${them} away?`,
      text: `${needsSaving(batch) ? `You have not ${saved} ${them}. ` : ''}A code still works after this, but cannot be shown again. A shop can always get a new one.`,
      verb: 'Put away',
      style: needsSaving(batch) ? 'danger' : 'primary',
      action: drop,
    });
  }
}

customElements.define('code-cards', CodeCards);
