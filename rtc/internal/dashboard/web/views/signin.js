// What is shown in place of a page while nobody is signed in. It is no View, since there is no App yet.

import { button, idOf, make, showText } from '../base/dom.js';
import { Form } from '../base/form.js';
import { sentence } from '../logic/text.js';

/** @import { Person } from '../session/links.js' */

export class SignInScreen extends HTMLElement {
  #onWall;
  #status = make('p', { class: 'quiet gone', role: 'status' });
  /** @type {{form: Form, hint: HTMLElement} | undefined} */ #asking;

  /** @param {boolean} onWall It must then be readable across a room. */
  constructor(onWall) {
    super();
    this.#onWall = onWall;
  }

  /**
   * Shows the form until `use` succeeds with what was pasted into it.
   * @template T @param {string} reason why it is shown, if anything went wrong @param {(text: string) => Promise<T>} use @returns {Promise<T>}
   */
  askForSecret(reason, use) {
    return new Promise((resolve) => {
      const hint = make('p', 'quiet', 'Open the link or scan the code that your admin gave you, or paste it here.');
      const form = new Form({
        intro: [...heading('Sign in to siterelay'), hint, this.#status],
        fields: [{ name: 'secret', label: 'Sign-in link or token', required: 'Paste a sign-in link or a token.', attributes: { type: 'password' } }],
        submit: 'Sign in',
        onSubmit: ({ secret }) => use(secret).then(resolve),
      });
      this.#asking = { form, hint };
      this.setStatus('');
      if (this.#onWall) return this.#show('Signed out', wallWarning('Signed out', reason), form.element);
      this.#show('Sign in', form.element);
      if (reason) form.showError(reason);
    });
  }

  /**
   * Puts company sign-in first on the form that is shown.
   * @param {string} href @param {string} ending why the last one ended, if it did @param {() => void} onLeave
   */
  offerCompany(href, ending, onLeave) {
    if (!this.#asking) return;
    const { form, hint } = this.#asking;
    const link = make('a', { class: 'button primary company', href }, 'Sign in with your company account');
    link.addEventListener('click', onLeave);
    // An ending is no mistake, so it moves from under the field to above the way back in.
    if (ending) form.showError('');
    hint.before(ending ? make('p', { class: 'company-ended', role: 'status' }, ending) : '', link, make('p', 'signin-or quiet', 'or'));
    form.button.classList.remove('primary');
  }

  /** Asks before a link takes the place of the tab's person. @param {Person} current @param {Person} next @returns {Promise<boolean>} */
  askToSwitch(current, next) {
    return new Promise((resolve) => {
      this.#showQuestion('This link is for someone else',
        `This tab is signed in as ${withRole(current)}. The link is for ${withRole(next)}.`,
        button('primary', `Stay signed in as ${withRole(current)}`, () => resolve(false)),
        button('', `Switch to ${withRole(next)}`, () => resolve(true)));
    });
  }

  /** Asks before the form replaces the person whom new tabs open as. @param {Person} current @param {Person} next @returns {Promise<boolean>} */
  askToRemember(current, next) {
    return new Promise((resolve) => {
      this.#showQuestion('Who should new tabs open as?', ...rememberChoice(current, next, resolve));
    });
  }

  /** Asks beside the page, which works meanwhile. @param {Person} current @param {Person} next @param {() => void} remember */
  offerToRemember(current, next, remember) {
    const [text, ...buttons] = rememberChoice(current, next, (accepted) => {
      if (accepted) remember();
      offer.remove();
    });
    const question = make('p', '', text);
    const offer = make('section', { 'class': 'signin-offer', 'aria-labelledby': idOf(question) }, question, ...buttons);
    document.body.append(offer);
  }

  /** While a link cannot be checked. @param {string} problem */
  showWaiting(problem) {
    const text = `${problem} Still trying.`;
    this.setStatus(text);
    this.#show('Connecting', this.#onWall ? wallWarning('Not live', text) : make('div', 'signin-card', ...heading('Checking the link'), this.#status));
  }

  /** @param {string} text empty for none */
  setStatus(text) { showText(this.#status, text); }

  /** @param {string} title @param {string} text @param {HTMLElement} first It gets the focus. @param {HTMLElement} second */
  #showQuestion(title, text, first, second) {
    this.#show('Sign in', make('div', 'signin-card', ...heading(title), make('p', '', text), first, second));
    first.focus();
  }

  /** @param {string} title @param {...Node} content */
  #show(title, ...content) {
    document.title = `${title} · siterelay`;
    this.replaceChildren(make('main', 'signin', ...content));
    document.body.prepend(this);
  }
}

customElements.define('sign-in-screen', SignInScreen);

/** @param {string} text */
const heading = (text) => [make('img', { src: 'icon.svg', alt: '' }), make('h1', '', text)];

/** One name may have two roles. @param {Person} person */
const withRole = ({ name, role }) => `${name} (${role})`;

/**
 * @param {Person} current @param {Person} next @param {(remember: boolean) => void} answer
 * @returns {[text: string, yes: HTMLElement, no: HTMLElement]}
 */
function rememberChoice(current, next, answer) {
  return [
    `You are ${next.name} until this tab is closed. New tabs open as ${current.name}.`,
    button('primary', `Remember ${next.name} instead`, () => answer(true)),
    button('', 'Only this tab', () => answer(false)),
  ];
}

/** @param {string} title @param {string} reason */
function wallWarning(title, reason) {
  return make('div', { class: 'signin-warning', role: 'alert' },
    make('strong', '', title), make('p', '', sentence(reason) || 'This display needs a sign-in link.'));
}
