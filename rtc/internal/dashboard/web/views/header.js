// The top of the dashboard: the site, the connection, who is signed in, and the one banner.

import { find, setAttribute, setText, show, showText } from '../base/dom.js';
import { parameter } from '../logic/filter.js';
import { onUpgrade, STATUS_LABELS, transportOf, troubleOf, warningOf } from '../logic/health.js';
import { isAdmin } from '../logic/roles.js';
import { serverOf } from '../logic/words.js';
import { signOut } from '../session/signin.js';

/** @import { Client } from '../client/siterelay.d.ts' */
/** @import { Source } from '../logic/health.js' */

export class Header {
  #client;
  #server;
  #upgraded = false;

  /** @param {Source} client what is shown @param {Client} server where the operator is signed in */
  constructor(client, server) {
    this.#client = client;
    this.#server = server;
    onUpgrade(server, () => { this.#upgraded = true; });
    const site = parameter('site');
    if (site) find('#open-wall', HTMLAnchorElement).search = String(new URLSearchParams({ site }));
    find('#reload').addEventListener('click', () => location.reload());
    find('#sign-out').addEventListener('click', signOut);

    const menu = find('#menu', HTMLDetailsElement);
    addEventListener('click', ({ target }) => {
      if (target instanceof Element && !target.closest('#menu summary') && menu.open) {
        menu.open = false;
        // A dialog hands the focus back to where it was, which must still be on the page.
        if (menu.contains(target)) find('#menu summary').focus();
      }
    }, { capture: true });
    menu.addEventListener('keydown', (event) => {
      if (event.key !== 'Escape' || !menu.open) return;
      event.stopPropagation();
      menu.open = false;
      find('#menu summary').focus();
    });
  }

  paint() {
    const client = this.#client;
    const { status, welcome } = client;
    setAttribute(document.body, 'data-status', status);
    setAttribute(document.body, 'data-transport', client.transport ?? '');
    setText(find('#site'), welcome?.site || 'siterelay');
    setText(find('#status'), STATUS_LABELS[status]);
    showText(find('#transport'), transportOf(client));
    const me = this.#server.welcome;
    const there = welcome && welcome.actor !== me?.actor ? `. At this site you are ${welcome.actor}.` : '';
    setText(find('#actor'), me?.actor ?? 'Menu');
    showText(find('#role'), me ? `Signed in as ${me.actor}, ${me.role}${there}` : '');
    show(find('#open-invite'), isAdmin(this.#server));

    const warning = warningOf(client);
    const text = warning || [troubleOf(client), this.#upgraded ? `The ${serverOf(this.#server)} has been upgraded.` : ''].join(' ').trim();
    showText(find('#banner-title'), warning && 'Not live.');
    setText(find('#banner-text'), text);
    show(find('#reload'), this.#upgraded || this.#server.status === 'closed');
    show(find('#banner'), text);
    find('#banner').classList.toggle('grave', Boolean(warning) && !client.resting);
  }
}
