// The pieces that the list of config files and the screen of one share.

import { make } from '../../base/dom.js';
import { capital, count } from '../../logic/text.js';
import { reasonOf, STATES } from './words.js';

/** @import { App } from '../../base/app.js' */
/** @import { Summary, Target } from './words.js' */

/** A badge for each state that some shop is in. @param {Summary} file */
export function countBadges({ counts }) {
  const badges = STATES.filter(({ state }) => counts[state] > 0).map(({ state, label, tone }) => make('span', `badge ${tone}`, count(counts[state], label, label)));
  return badges.length > 0 ? badges : [make('span', 'badge', 'Matches no shop yet')];
}

/** @param {Target} target */
export const labelOf = (target) => capital(STATES.find(({ state }) => state === target.state)?.label ?? target.state);

/** @param {App} app @param {Target} target */
export function targetRow({ server }, target) {
  const tone = STATES.find(({ state }) => state === target.state)?.tone ?? '';
  const reason = reasonOf(target, server.entities.get(`site/${target.site}`)?.data);
  return make('li', { 'data-key': target.site }, make('div', 'entry',
    make('div', 'what', make('strong', '', target.site), reason && make('span', 'quiet reason', reason)), make('span', `badge ${tone}`, labelOf(target))));
}
