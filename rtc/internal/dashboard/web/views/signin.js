// What is shown in place of a page while nobody is signed in. It is no View, since there is no App yet.

import { button, idOf, make, showText } from '../base/dom.js';
import { Form } from '../base/form.js';
import { sentence } from '../logic/text.js';

/** @import { Person } from '../session/links.js' */

export class SignInScreen extends HTMLElement {
  #onWall;
  #status = make('p', { class: 'quiet gone', role: 'status' });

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
      const form = new Form({
        intro: [
          ...heading('Sign in to siterelay'),
          make('p', 'quiet', 'Open the link or scan the code that your admin gave you, or paste it here.'),
          this.#status,
        ],
        fields: [{ name: 'secret', label: 'Sign-in link or token', required: 'Paste a sign-in link or a token.', attributes: { type: 'password' } }],
        submit: 'Sign in',
        onSubmit: ({ secret }) => use(secret).then(resolve),
      });
      this.setStatus('');
      if (this.#onWall) return this.#show('Signed out', wallWarning('Signed out', reason), form.element);
      this.#show('Sign in', form.element);
      if (reason) form.showError(reason);
    });
  }

  /** Asks before a link takes the place of the tab's person. @param {Person} current @param {Person} next @returns {Promise<boolean>} */
  askToSwitch(current, next) {
    return new Promise((resolve) => {
      const stay = button('primary', `Stay signed in as ${current.name}`, () => resolve(false));
      this.#show('Sign in', make('div', 'signin-card',
        ...heading('This link is for someone else'),
        make('p', '', `This tab is signed in as ${current.name}, ${current.role}. The link is for ${next.name}, ${next.role}.`),
        stay,
        button('', `Switch to ${next.name}`, () => resolve(true))));
      stay.focus();
    });
  }

  /** Asks beside the page, which works meanwhile. @param {Person} current @param {Person} next @param {() => void} remember */
  offerToRemember(current, next, remember) {
    const question = make('p', '', `You are ${next.name} until this tab is closed. New tabs open as ${current.name}.`);
    const offer = make('section', { 'class': 'signin-offer', 'aria-labelledby': idOf(question) }, question);
    const accept = () => {
      remember();
      offer.remove();
    };
    offer.append(button('primary', `Remember ${next.name} instead`, accept), button('', 'Only this tab', () => offer.remove()));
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

/** @param {string} title @param {string} reason */
function wallWarning(title, reason) {
  return make('div', { class: 'signin-warning', role: 'alert' },
    make('strong', '', title), make('p', '', sentence(reason) || 'This display needs a sign-in link.'));
}
