// Signing in. A link carries its secret in the fragment, which no server or log ever sees.

import { find, make, onPress, showText } from '../base/dom.js';
import { toast } from '../base/toast.js';
import { messageOf, okReply } from '../logic/replies.js';

const ROOT = new URL('..', import.meta.url).pathname;
// Gateways behind one proxy share an origin, and with it the storage. None may be sent another's token.
const KEY = ROOT === '/' ? 'siterelay.token' : `siterelay.token ${ROOT}`;
// A tab keeps its own token, so two colleagues can share a browser. A new tab, or a reboot, takes the latest.
const STORES = /** @type {const} */ (['sessionStorage', 'localStorage']);
const TOKEN = /^[\w.~+/=-]+$/;

/** Storage may be forbidden, and the page then works until it is closed. @template T @param {(store: Storage) => T} use */
function inEachStore(use) {
  return STORES.map((name) => {
    try {
      return use(globalThis[name]);
    } catch {
      return null;
    }
  });
}

/** Gives the token for a link's fragment. @param {URLSearchParams} fragment */
async function redeem(fragment) {
  let token = fragment.get('token') ?? '';
  if (fragment.has('invite')) {
    const body = JSON.stringify({ invitation: fragment.get('invite') });
    const reply = await okReply(fetch('v1/signin', { method: 'POST', headers: { 'Content-Type': 'application/json' }, body }));
    ({ token } = await reply.json());
  }
  if (!TOKEN.test(token)) throw new Error('That is not a sign-in link or a token.');
  inEachStore((store) => store.setItem(KEY, token));
  return token;
}

/** @param {string} hash */
function secretIn(hash) {
  const fragment = new URLSearchParams(hash.slice(1));
  return fragment.has('token') || fragment.has('invite') ? fragment : null;
}

/** Resolves with a token: from the link, from an earlier visit, or from the form. @returns {Promise<string>} */
export async function signIn() {
  addEventListener('hashchange', () => secretIn(location.hash) && location.reload());
  const held = inEachStore((store) => store.getItem(KEY)).find(Boolean);
  const secret = secretIn(location.hash);
  if (!secret) return held || askForToken('');
  const link = location.href;
  history.replaceState(null, '', location.pathname + location.search);
  try {
    return await redeem(secret);
  } catch (error) {
    // A kiosk opens its used invitation at every boot.
    if (held) toast(`You are still signed in as before. ${messageOf(error)}`);
    return held || askForToken(messageOf(error), link);
  }
}

/** Shows the form in place of the page. @param {string} complaint @returns {Promise<string>} */
function askForToken(complaint, link = '') {
  const field = make('input', '');
  const error = make('p', 'error');
  const button = make('button', 'primary', 'Sign in');
  Object.assign(field, { id: 'secret', type: 'password', autocomplete: 'off', value: link });
  error.setAttribute('role', 'alert');
  showText(error, complaint);
  const form = make('main', 'signin', make('form', '',
    Object.assign(make('img', ''), { src: 'icon.svg', alt: '' }),
    make('h1', '', 'Sign in to siterelay'),
    make('p', 'quiet', 'Open the link or scan the code that your admin gave you, or paste it here.'),
    make('label', '', 'Sign-in link or token', field), error, button));
  find('#page').hidden = true;
  document.body.prepend(form);
  return new Promise((resolve) => {
    onPress(button, async () => {
      const text = field.value.trim();
      try {
        resolve(await redeem(secretIn(text.replace(/^[^#]*/, '')) ?? new URLSearchParams({ token: text })));
        form.remove();
      } catch (failure) {
        showText(error, messageOf(failure));
      }
    });
  });
}

/** For when the gateway refuses the token that the page has. */
export async function signInAgain() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  await askForToken('Your sign-in has expired, was revoked or is not valid here. Ask your admin for a new link.');
  location.reload();
}

export function signOut() {
  inEachStore((store) => store.removeItem(KEY));
  location.reload();
}
