// The config files that a hub holds for its shops, and the shops that refuse theirs.

import { make } from '../../base/dom.js';
import { sitesOf } from '../../logic/devices.js';
import { LiveSection } from '../live-section.js';
import { LongList } from '../long-list.js';
import { empty, part, settingsLink } from '../parts.js';
import { countBadges, targetRow } from './rows.js';
import { audienceOf, worstFirst } from './words.js';

/** @import { Summary, Target } from './words.js' */

export class ConfigsSection extends LiveSection {
  heading = 'Shop config';
  lead = 'Files of settings for the shops whose names match. A shop that is off, or joins later, gets its files then.';
  #files = new LongList((/** @type {Summary} */ file) => this.#row(file));
  #refusals = new LongList((/** @type {Target} */ target) => targetRow(this.app, target));
  #refused = part('Refused', 'These shops have not taken all of their config.', this.#refusals.element);
  #none = empty('No files yet', 'A file can set devices, opening hours, needs and alerts, for all shops or for some.');

  read() { return this.request('GET', '/v1/configs'); }

  frame() {
    return [make('div', 'toolbar', settingsLink(this.app, { section: 'send-config' }, 'button primary send', 'Send a file')), this.#none, this.#files.element, this.#refused];
  }

  /** @param {{configs: Summary[]}} reply */
  update({ configs }) {
    const refusals = sitesOf(this.app.server).flatMap(({ id, config }) => (config?.state === 'refused' ? [{ site: id, ...config }] : []));
    this.#files.set(configs);
    this.#refusals.set(worstFirst(refusals));
    this.#none.hidden = configs.length > 0;
    this.#refused.hidden = refusals.length === 0;
  }

  /** @param {Summary} file */
  #row(file) {
    return make('li', { 'data-key': file.name }, settingsLink(this.app, { section: 'config', item: file.name }, 'entry',
      make('span', 'what', make('strong', '', make('bdi', '', file.name)), make('span', 'quiet', audienceOf(file.sites)),
        make('span', 'tally', file.first.length > 0 ? make('span', 'badge info', 'On trial') : '', ...countBadges(file)))));
  }
}

customElements.define('configs-section', ConfigsSection);
