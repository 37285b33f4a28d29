// The small pieces that every section is made of.

import { button, errorLine, idOf, make, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { link } from '../base/link.js';
import { messageOf } from '../logic/replies.js';
import { serverOf } from '../logic/words.js';

/** @import { App } from '../base/app.js' */

/** @typedef {{source?: string, file?: string}} Sourced */

/**
 * A link to a screen of the settings.
 * @param {App} app @param {Record<string, string>} query `section`, and `item` if it is about one thing
 * @param {Parameters<typeof make>[1]} attributes @param {...(Node | string)} children
 */
export const settingsLink = (app, query, attributes, ...children) => link(app.router, { page: 'settings', ...query }, attributes, ...children);

/** Stands beside an editor's Save. @param {App} app @param {string} section to go back to */
export const cancelLink = (app, section) => settingsLink(app, { section }, 'button', 'Cancel');

/** Takes a row out of a form. @param {string} what for a screen reader @param {() => void} action */
export const dropButton = (what, action) => button({ 'class': 'close', 'aria-label': `Remove ${what}`, 'title': 'Remove' }, '', action);

/** @param {string} text */
export const waiting = (text) => make('p', { class: 'waiting', role: 'status' }, text);

/** @param {unknown} error @param {() => unknown} retry */
export function failed(error, retry) {
  return make('div', 'failed blank', make('p', { role: 'alert' }, messageOf(error)), button('retry', 'Try again', retry));
}

/** @param {string} title @param {string} text @param {...Node} actions */
export function empty(title, text, ...actions) {
  return make('div', 'empty blank', make('p', '', make('strong', '', title)), make('p', 'quiet', text), make('div', 'buttons', ...actions));
}

/** For a link to something that is no longer there. @param {App} app @param {string} noun @param {string} section its list */
export function missing(app, noun, section) {
  return empty(`There is no such ${noun}`, 'A colleague may have just made a change.', settingsLink(app, { section }, 'button', 'Back to the list'));
}

/** A titled part of a screen. @param {string} title @param {string} text @param {...(Node | string)} content */
export const part = (title, text, ...content) => make('div', 'part', make('h3', '', title), text && make('p', 'quiet', text), ...content);

/** How a whole screen stands, at its top. @param {Parameters<typeof icon>[0]} standing @param {string} title @param {Node} detail @param {...Node} actions */
export function verdict(standing, title, detail, ...actions) {
  return make('div', { 'class': 'card overall', 'data-standing': standing },
    icon(standing), make('div', 'what', make('p', { role: 'status' }, make('strong', '', title)), detail), ...actions);
}

/** @param {'info' | 'good' | 'warning' | 'bad'} tone @param {...(Node | string)} content */
export const notice = (tone, ...content) => make('div', `notice ${tone}`, ...content);

/** @param {string} label @param {() => void} changed */
export function searchBox(label, changed) {
  const input = make('input', { 'class': 'search', 'type': 'search', 'placeholder': 'Search', 'aria-label': label });
  input.addEventListener('input', changed);
  return input;
}

/** @param {App} app @param {string} limit says what cannot be done */
export function manageNotice({ server }, limit) {
  return notice('info', make('p', 'manage-off', make('strong', '', `${limit} `), `To allow that, whoever looks after the ${serverOf(server)} puts `,
    make('code', '', 'manage = true'), ' at the top of its config file, and runs ', make('code', '', 'siterelay reload'), '.'));
}

/** Whether something other than these screens sets it. @param {Sourced | null | undefined} entry */
export const isFixed = (entry) => Boolean(entry?.source) && entry?.source !== 'managed';

/** For a row of a list. Empty for what can be changed here. @param {Sourced} entry */
export function sourceBadge(entry) {
  if (!isFixed(entry)) return '';
  return make('span', 'badge', entry.source === 'hub' ? 'Set by head office' : `Set in ${entry.file ?? entry.source}`);
}

/** For the top of a form. Empty for what can be changed here. @param {Sourced | null | undefined} entry */
export function sourceNotice(entry) {
  if (!entry || !isFixed(entry)) return '';
  if (entry.source === 'hub') {
    return notice('info', make('p', '', make('strong', '', 'This is set by head office'), ', so it can only be changed there. On the hub, it is in ', make('bdi', '', entry.file ?? ''), '.'));
  }
  return notice('info', make('p', '', 'This is set in the file ', make('strong', '', entry.file ?? entry.source ?? ''), ', so it can only be changed there.'));
}

/** Runs a button's action, and shows what it throws. @param {HTMLElement} line an errorLine @param {() => unknown} action @returns {Promise<boolean>} whether it was done */
export async function attempt(line, action) {
  showText(line, '');
  try {
    await action();
    return true;
  } catch (error) {
    showText(line, messageOf(error));
    return false;
  }
}

/**
 * Asks first. The dialog stays until `action` is done, and shows what it throws.
 * @param {HTMLElement} owner The dialog goes when this does.
 * @param {{title: string, text: string, details?: Node[], verb: string, style?: 'danger' | 'primary', action: () => unknown}} question
 */
export function confirmStep(owner, { title, text, details = [], verb, style = 'danger', action }) {
  const heading = make('h2', '', title);
  const error = errorLine();
  const cancel = button({ class: 'cancel', autofocus: '' }, 'Cancel', () => dialog.close());
  let work = Promise.resolve();
  const run = async () => {
    const isDone = await attempt(error, action);
    if (isDone) dialog.close();
    // Closed meanwhile, and a failure must not pass unseen.
    else if (!dialog.open && dialog.isConnected) dialog.showModal();
  };
  const dialog = make('dialog', { 'class': 'confirm', 'aria-labelledby': idOf(heading) },
    make('div', 'heading', heading), make('p', '', text), ...details, error, make('div', 'buttons', button(style, verb, () => (work = run())), cancel));
  owner.append(dialog);
  dialog.showModal();
  dialog.addEventListener('close', async () => {
    await work;
    if (!dialog.open) dialog.remove();
  });
}
