// Decides whom a page is signed in as: by its link, by an earlier visit, or by the form.
// A link is checked before anything is stored, and takes nobody's place unless the person at the screen says so.

import { toast } from '../base/toast.js';
import { messageOf } from '../logic/replies.js';
import { sentence } from '../logic/text.js';
import { SignInScreen } from '../views/signin.js';
import { COMPANY_ENDED, CompanySignIn } from './company.js';
import { BadLink, check, endToken, linkIn, parsePasted, redeem } from './links.js';
import { SignInStore } from './storage.js';

/** @import { Link, Person } from './links.js' */
/** @import { SignIn, Slot } from './storage.js' */

const RETRY_MS = 2000;
const ROOT = new URL('..', import.meta.url).pathname;

export class SignInFlow {
  store = new SignInStore(ROOT);
  #company = new CompanySignIn(ROOT);
  /** @type {SignIn | null} What the page started with. */ #started = null;
  #slot;
  #screen;

  /** @param {Slot} slot */
  constructor(slot) {
    this.#slot = slot;
    this.#screen = new SignInScreen(slot === 'wall');
  }

  /** @returns {Promise<SignIn>} */
  async start() {
    // A link that differs from the open page only in its fragment loads nothing by itself.
    addEventListener('hashchange', () => {
      if (linkIn(location.hash.slice(1))) location.reload();
    });
    const link = linkIn(location.hash.slice(1));
    if (link) history.replaceState(null, '', location.pathname + location.search);
    const signIn = link ? await this.#follow(link).catch((error) => this.#resume(messageOf(error))) : await this.#resume('');
    this.#screen.remove();
    this.#started = signIn;
    return signIn;
  }

  /** Shows the form until it is given a link or token that works. @param {string} reason @returns {Promise<SignIn>} */
  async askForToken(reason) {
    const companyEnded = Boolean(reason) && this.#company.gave(this.#started);
    const asked = this.#screen.askForSecret(companyEnded ? COMPANY_ENDED : reason, async (text) => {
      const link = parsePasted(text);
      return { person: await check(link), token: await redeem(link) };
    });
    // A wall needs a sign-in that lasts.
    if (this.#slot !== 'wall') this.#offerCompany(companyEnded ? COMPANY_ENDED : '');
    const { person, token } = await asked;
    const signIn = this.store.keepInTab(this.#slot, this.store.add(token, person.name));
    const inNewTabs = this.#slot === 'wall' ? null : await this.#otherHolder(this.store.remembered('person'), person);
    const remember = !inNewTabs || await this.#screen.askToRemember(inNewTabs, person);
    if (remember) this.store.remember(this.#slot, signIn);
    return signIn;
  }

  /** The form does not wait for this, since the gateway may be away. @param {string} ending why the last one ended, if it did */
  async #offerCompany(ending) {
    const href = await this.#company.loginLink();
    if (href) this.#screen.offerCompany(href, ending, () => this.#company.keepView());
  }

  /** Goes on while the form is shown, since a token that is not ended would still work for whoever has copied it. @param {string[]} tokens */
  async endTokens(tokens) {
    this.#company.signedOut();
    const warn = (/** @type {string} */ problem) => this.#screen.setStatus(
      `You are signed out of this browser, but the gateway has not ended the sign-in yet. ${problem} Still trying.`);
    await untilAnswered(() => Promise.all(tokens.map(endToken)), warn);
    this.#screen.setStatus('');
  }

  /** Goes on with the stored sign-in, or shows the form. A kiosk opens its used invitation at every boot. @param {string} refusal why a link did not work, if there was one */
  #resume(refusal) {
    const held = this.store.resume(this.#slot);
    if (held && refusal) toast(`You are still signed in as before. ${sentence(refusal)}`);
    return held ?? this.askForToken(refusal);
  }

  /** @param {Link} link @returns {Promise<SignIn>} */
  async #follow(link) {
    const person = await this.#keepAsking(() => check(link));
    if (this.#slot === 'wall') return this.#signInWall(link, person);

    const own = this.store.ofTab('person');
    const inTab = await this.#otherHolder(own, person);
    if (own && inTab) {
      const switching = await this.#screen.askToSwitch(inTab, person);
      if (!switching) return own;
    }
    const signIn = await this.#redeem(link, person);
    this.#company.arrived(person.name, signIn);
    const remembered = this.store.remembered('person');
    // Whoever has just given way in this tab does so for new tabs too.
    const inNewTabs = remembered?.token === own?.token ? null : await this.#otherHolder(remembered, person);
    const remember = () => this.store.remember('person', signIn);
    if (!inNewTabs) {
      remember();
    } else if ('invitation' in link) {
      // It cannot be opened again, so its sign-in would be lost with the tab.
      this.#screen.offerToRemember(inNewTabs, person, remember);
    } else {
      toast(`You are ${person.name} in this tab only. New tabs open as ${inNewTabs.name}.`);
    }
    return signIn;
  }

  /** Nobody stands at a wall to be asked, so it has a slot of its own, and takes no person's. @param {Link} link @param {Person} person */
  async #signInWall(link, person) {
    const signIn = await this.#redeem(link, person);
    this.store.remember('wall', signIn);
    if (!this.store.remembered('person')) this.store.remember('person', signIn);
    return signIn;
  }

  /** @param {Link} link @param {Person} person */
  async #redeem(link, person) {
    const token = await this.#keepAsking(() => redeem(link));
    return this.store.keepInTab(this.#slot, this.store.add(token, person.name));
  }

  /** Whose a stored sign-in is, if it still works and is not this person's with this role. @param {SignIn | null} signIn @param {Person} person */
  async #otherHolder(signIn, person) {
    if (!signIn) return null;
    const holder = await this.#keepAsking(() => check({ token: signIn.token })).catch(() => null);
    return holder?.name === person.name && holder?.role === person.role ? null : holder;
  }

  /** A display may boot before its gateway is ready, and nobody is there to try again. @template T @param {() => Promise<T>} request */
  #keepAsking(request) { return untilAnswered(request, (problem) => this.#screen.showWaiting(problem)); }
}

/** Repeats a request until it succeeds or is refused. @template T @param {() => Promise<T>} request @param {(problem: string) => void} onFailure */
async function untilAnswered(request, onFailure) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (error instanceof BadLink) throw error;
      onFailure(messageOf(error));
    }
    await new Promise((resolve) => { setTimeout(resolve, RETRY_MS); });
  }
}
