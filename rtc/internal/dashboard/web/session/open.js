// Signs in, connects to what the URL names, and takes the page away when the sign-in ends.
// The dashboard and the wall both start here.

import { connect } from '../client/siterelay.js';
import { sitesOf } from '../logic/devices.js';
import { MINUTE } from '../logic/time.js';
import { check } from './links.js';
import { RemoteSite } from './remote.js';
import { SignInFlow } from './signin.js';

/** @import { Client } from '../client/siterelay.d.ts' */
/** @import { SignIn, Slot } from './storage.js' */

const REFUSED = 'Your sign-in has expired, was revoked or is not valid here. Ask your admin for a new link.';

/** @param {Slot} [slot] whose sign-in the page uses */
export async function open(slot = 'person') {
  const flow = new SignInFlow(slot);
  return new Session(flow, await flow.start(), slot);
}

class Session {
  #flow;
  #signIn;
  #slot;
  #ended = false;

  /** @param {SignInFlow} flow @param {SignIn} signIn @param {Slot} slot */
  constructor(flow, signIn, slot) {
    const { token } = signIn;
    const site = new URLSearchParams(location.search).get('site');
    this.#flow = flow;
    this.#signIn = signIn;
    this.#slot = slot;
    /** Where the operator is signed in: a gateway or a hub. */
    this.server = connect({ token });
    this.remote = site ? new RemoteSite(this.server, site, token) : null;
    /** What is shown. */
    this.client = this.remote ?? this.server;

    this.server.on('status', () => this.#serverChanged());
    if (site) this.server.on('recovered', () => correctSite(this.server, site));
    addEventListener('storage', () => this.#followSignOut());
    // A page that comes back from the back-forward cache gets its storage events late or never.
    addEventListener('pageshow', ({ persisted }) => {
      if (persisted) this.#restored();
    });
  }

  /** Signs the person out of every tab of this browser, and ends their token if it is this browser's own. */
  signOut = () => {
    const tokens = this.#flow.store.signOut(this.#signIn);
    this.#end('');
    this.#flow.endTokens(tokens);
  };

  #followSignOut() {
    if (!this.#ended && this.#flow.store.isSignedOut(this.#signIn)) this.signOut();
  }

  #restored() {
    this.#followSignOut();
    const own = this.#flow.store.ofTab(this.#slot);
    // The tab has since become somebody else's.
    if (own && own.token !== this.#signIn.token) {
      this.#close();
      location.reload();
    }
  }

  #serverChanged() {
    const { status, welcome } = this.server;
    if (welcome && status === 'live') this.#flow.store.setName(this.#signIn, welcome.actor);
    if (status === 'refused') this.#followSignOut();
    if (this.#ended) return;
    if (this.#slot === 'wall' && (status === 'refused' || status === 'closed')) this.#reloadOnceAccepted();
    if (status === 'refused') this.#end(REFUSED);
  }

  /** Nobody is at a wall to press reload. One while the gateway is away would leave the browser's error page for good. */
  #reloadOnceAccepted() {
    setInterval(() => check({ token: this.#signIn.token }).then(() => location.reload(), () => {}), MINUTE);
  }

  /** Shows the form in place of the page, and starts over with whoever signs in. @param {string} reason */
  async #end(reason) {
    if (this.#ended) return;
    this.#close();
    const next = await this.#flow.askForToken(reason);
    if (next.token !== this.#signIn.token) this.#flow.store.discard(this.#signIn);
    location.reload();
  }

  #close() {
    this.#ended = true;
    this.remote?.close();
    this.server.close();
    for (const element of document.querySelectorAll('.page, dialog, .signin-offer')) element.remove();
  }
}

/**
 * Only the server knows how a site's name is spelt, and whether it is a hub. A gateway's one site is itself.
 * @param {Client} server @param {string} site
 */
function correctSite(server, site) {
  const hub = server.welcome?.hub;
  const names = hub ? sitesOf(server).map(({ id }) => id) : [server.welcome?.site ?? ''];
  const spelt = names.find((name) => name.toLowerCase() === site.toLowerCase());
  if (!spelt || (hub && names.includes(site))) return;
  const url = new URL(location.href);
  if (hub) url.searchParams.set('site', spelt);
  else url.searchParams.delete('site');
  location.replace(url);
}
