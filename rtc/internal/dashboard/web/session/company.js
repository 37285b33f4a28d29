// What the page remembers around a company sign-in, which leaves it for the provider and comes back to its root.

const COMPANY_NAME = /\(company( [0-9a-f]+)?\)$/;
const SIGNED_OUT = 'signed out';
const TIMEOUT_MS = 15000;

export const COMPANY_ENDED = 'Your company sign-in has ended. It does so by itself after a while, and when your access changes. Sign in again to carry on.';

export class CompanySignIn {
  #key;

  /** @param {string} root the dashboard's path */
  constructor(root) { this.#key = `siterelay.company ${root}`; }

  /** @returns {Promise<string>} where it begins, or nothing if the gateway has none or does not say */
  async loginLink() {
    const reply = await fetch('v1/oidc', { cache: 'no-store', signal: AbortSignal.timeout(TIMEOUT_MS) }).then((r) => r.json()).catch(() => null);
    if (!reply?.enabled) return '';
    // At a shared computer, the provider would otherwise let the next person in as the one who signed out.
    return reply.login + (this.#last() === SIGNED_OUT ? '?again=true' : '');
  }

  /** Call it as the page is left for the provider. */
  keepView() { optional(() => sessionStorage.setItem(this.#key, location.search)); }

  /** Notes a new sign-in. If it is a company's, the URL goes back to the view that was asked for. @param {string} name @param {{id: string}} signIn */
  arrived(name, { id }) {
    const isCompany = COMPANY_NAME.test(name);
    const view = optional(() => sessionStorage.getItem(this.#key));
    optional(() => sessionStorage.removeItem(this.#key));
    if (!isCompany) return;
    optional(() => localStorage.setItem(this.#key, id));
    if (view?.startsWith('?')) history.replaceState(null, '', location.pathname + view);
  }

  /** Whether it is the browser's last company sign-in. @param {{id: string} | null} signIn */
  gave(signIn) { return Boolean(signIn?.id) && signIn?.id === this.#last(); }

  signedOut() {
    if (this.#last()) optional(() => localStorage.setItem(this.#key, SIGNED_OUT));
  }

  #last() { return optional(() => localStorage.getItem(this.#key)); }
}

/** A browser may forbid storage, and signing in works without. @template T @param {() => T} use */
function optional(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
