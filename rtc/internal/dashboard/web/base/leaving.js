// Actions and drafts end with the page. The operator is asked before that, and told afterwards what was not done,
// because a phone closes a tab without asking.

import { safeText } from '../logic/text.js';

/** @import { App } from './app.js' */

/** Gateways behind one proxy share the storage, and so do the people who share a browser. @param {string} actor */
const storageKey = (actor) => `siterelay.unfinished ${location.pathname} ${actor}`;

/** @param {App} app */
export function guardUnfinishedWork(app) {
  const { actions, notes, router, server } = app;
  addEventListener('beforeunload', (event) => {
    if (actions.pending.length === 0 && !notes.hasUnsavedText && !router.hasUnsavedInput && otherLosses(app).length === 0) return;
    event.preventDefault();
    // Chrome before 119 asks only if this is set.
    event.returnValue = true;
  });
  addEventListener('pagehide', () => storeFailures(app));
  addEventListener('pageshow', () => restoreFailures(app));
  const stop = server.on('status', () => {
    if (!server.welcome) return;
    stop();
    restoreFailures(app);
  });
}

/** Asks, if signing out would lose anything, and on a yes gives that up. @param {App} app */
export function confirmSignOut(app) {
  const { actions, notes, router } = app;
  const losses = [...actions.pending.map(({ label }) => safeText(label)), ...otherLosses(app)];
  if (notes.hasUnsavedText) losses.push('A note that is not saved');
  if (router.hasUnsavedInput) losses.push('A setting that is not saved');
  if (losses.length > 0 && !confirm(`Sign out, and give these up?\n\n${losses.join('\n')}`)) return false;
  for (const entry of actions.pending) actions.remove(entry);
  notes.discardAll();
  app.losses.clear();
  return true;
}

/** @param {App} app */
const otherLosses = ({ losses }) => [...losses].map((name) => name()).filter(Boolean);

/** Only labels are stored, and never what was typed: that may be anything. @param {App} app */
function storeFailures({ actions, server, router }) {
  actions.failAll('The page was closed before the gateway answered.');
  if (!server.welcome || actions.failed.length === 0) return;
  const site = router.get('site');
  const failures = actions.failed.map(({ label, failure, key }) => ({ label: site && key ? `${site} · ${label}` : label, failure }));
  const key = storageKey(server.welcome.actor);
  try {
    localStorage.setItem(key, JSON.stringify([...stored(key), ...failures]));
  } catch {
    // Storage is forbidden or full. The question before leaving is then the only warning.
    return;
  }
  for (const entry of actions.failed) actions.remove(entry);
}

/** @param {App} app */
function restoreFailures({ actions, server }) {
  if (!server.welcome) return;
  const key = storageKey(server.welcome.actor);
  try {
    actions.report(stored(key));
    localStorage.removeItem(key);
  } catch {
    // Storage is forbidden, so nothing was stored.
  }
}

/** @param {string} key @returns {{label: string, failure?: string}[]} */
const stored = (key) => JSON.parse(localStorage.getItem(key) ?? '[]');
