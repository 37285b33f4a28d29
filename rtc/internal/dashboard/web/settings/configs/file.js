// One config file: how each shop has taken it, the end of its trial, and its withdrawal.

import { button, definitions, make, setChildren, setText, showText } from '../../base/dom.js';
import { toast } from '../../base/toast.js';
import { hasEveryWord } from '../../logic/filter.js';
import { dated, listed } from '../../logic/people.js';
import { count } from '../../logic/text.js';
import { LiveSection } from '../live-section.js';
import { LongList } from '../long-list.js';
import { confirmStep, missing, notice, searchBox, settingsLink } from '../parts.js';
import { isConflict, isNotFound } from '../request.js';
import { countBadges, labelOf, targetRow } from './rows.js';
import { audienceOf, pathOf, trialOf, worstFirst } from './words.js';

/** @import { Section } from '../section.js' */
/** @import { Detail, Target } from './words.js' */

/** @param {Section} section @param {string} name @returns {Promise<Detail | null>} null if there is no such file */
export async function readFile(section, name) {
  if (!name) return null;
  return section.request('GET', pathOf(name)).catch((error) => {
    if (isNotFound(error)) return null;
    throw error;
  });
}

export class ConfigSection extends LiveSection {
  heading = this.item || 'Config file';
  /** @type {Detail | null} */ #file = null;
  #missing = missing(this.app, 'file', 'configs');
  #facts = make('dl', 'card facts');
  #trialShops = make('strong', '');
  #trialOutcome = make('p', { role: 'status' });
  #trial = notice('info', make('p', '', this.#trialShops), this.#trialOutcome, make('div', 'buttons',
    button('primary promote', 'Promote to all…', () => this.#file && this.#askToPromote(this.#file)),
    button('cancel-trial', 'Cancel the trial…', () => this.#file && this.#askToCancel(this.#file))));

  #counts = make('div', 'tally');
  #search = searchBox('Search this file’s shops', () => this.#filter());
  #noMatch = make('p', { class: 'quiet', role: 'status' });
  #targets = new LongList((/** @type {Target} */ target) => targetRow(this.app, target));
  #whole = make('div', 'result', this.#trial, this.#facts,
    make('div', 'buttons', settingsLink(this.app, { section: 'send-config', item: this.item }, 'button change', 'See or change it'),
      button('danger last withdraw', 'Withdraw…', () => this.#file && this.#askToWithdraw(this.#file))),
    make('div', 'part', make('h3', '', 'Shops'), make('div', 'toolbar', this.#counts, this.#search), this.#noMatch, this.#targets.element));

  read() { return readFile(this, this.item); }

  frame() { return [this.#missing, this.#whole]; }

  /** @param {Detail | null} file */
  update(file) {
    this.#file = file && { ...file, targets: worstFirst(file.targets) };
    this.#missing.hidden = Boolean(file);
    this.#whole.hidden = !file;
    if (!file) return;
    setChildren(this.#facts, definitions([['For', audienceOf(file.sites)], ['Last changed', `${dated(file.updated, this.app.server.now())}, by ${file.by}`]]));
    setChildren(this.#counts, countBadges(file));
    this.#trial.hidden = file.first.length === 0;
    setText(this.#trialShops, `On trial at ${listed(file.first)}`);
    setText(this.#trialOutcome, trialOf(file).outcome);
    this.#filter();
  }

  #filter() {
    const search = this.#search.value.trim();
    const found = (this.#file?.targets ?? []).filter((target) => !search || hasEveryWord(search, `${target.site} ${labelOf(target)} ${target.error ?? ''}`));
    this.#targets.set(found);
    showText(this.#noMatch, search && found.length === 0 ? 'No shop matches that search.' : '');
  }

  /** @param {Detail} file */
  #askToPromote(file) {
    const { outcome, isGood } = trialOf(file);
    const rest = file.counts.waiting > 0 ? `${count(file.counts.waiting, 'more shop')}, and to ` : '';
    confirmStep(this, {
      title: `Promote ${file.name}?`,
      text: `${isGood ? '' : `Not every shop of the trial has taken it. ${outcome} `}It will go to ${rest}every matching shop that joins later. The hub keeps no earlier version.`,
      verb: 'Promote',
      style: isGood ? 'primary' : 'danger',
      action: () => this.#change(file, 'POST', '/promote', `${file.name} goes to all its shops.`),
    });
  }

  /** @param {Detail} file */
  #askToCancel(file) {
    confirmStep(this, {
      title: `Cancel the trial of ${file.name}?`,
      text: 'Its shops go back to the version from before, and the hub drops this one. If there was none before, the file is withdrawn.',
      verb: 'End the trial',
      action: () => this.#change(file, 'POST', '/cancel', 'The trial is cancelled.'),
    });
  }

  /** @param {Detail} file */
  #askToWithdraw(file) {
    confirmStep(this, {
      title: `Withdraw ${file.name}?`,
      text: 'Every shop that has it loses what it sets, such as its devices and alerts. The hub keeps no copy.',
      verb: 'Withdraw',
      action: () => this.#change(file, 'DELETE', '', ''),
    });
  }

  /** Acts only on the version that the admin was asked about. @param {Detail} file @param {string} method @param {string} step @param {string} done */
  async #change({ name, revision }, method, step, done) {
    const reply = await this.request(method, pathOf(name) + step, { revision }).catch((error) => {
      throw isConflict(error) ? new Error('Not done: a colleague has just changed this file. Cancel, and look again.', { cause: error }) : error;
    });
    if (reply.withdrawn) return this.finish(`${name} is withdrawn.`, 'configs');
    toast(done);
    // Not awaited, so that the dialog has given the focus back by the time that its button goes.
    this.refresh();
  }
}

customElements.define('config-section', ConfigSection);
