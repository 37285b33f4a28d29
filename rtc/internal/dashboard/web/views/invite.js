// The dialog in which an admin invites a colleague.

import { find, onPress, setText, show, showText } from '../base/dom.js';
import { messageOf, okReply } from '../logic/replies.js';
import { moment } from '../logic/time.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/** @param {Client} client */
export function setUpInvite(client) {
  const dialog = find('#invite', HTMLDialogElement);
  const name = find('#invite-name', HTMLInputElement);
  const link = find('#invite-link', HTMLInputElement);
  const code = find('#invite-qr', HTMLImageElement);

  find('#open-invite').addEventListener('click', () => {
    name.value = '';
    showText(find('#invite-error'), '');
    show(find('#invite-form'), true);
    show(find('#invitation'), false);
    dialog.showModal();
    name.focus();
  });
  dialog.addEventListener('close', () => {
    link.value = '';
    code.removeAttribute('src');
  });
  link.addEventListener('focus', () => link.select());

  onPress(find('#invite-create'), async () => {
    if (!name.reportValidity()) return;
    const guest = { name: name.value.trim(), role: find('#invite-role', HTMLSelectElement).value };
    try {
      const reply = await okReply(client.fetch('/v1/invitations', { method: 'POST', body: JSON.stringify(guest) }), client);
      const { url, qr, expires } = await reply.json();
      link.value = new URL(url.replace(/^\//, './'), location.href).href;
      code.src = qr;
      const until = moment(new Date(expires).getTime(), client.now());
      setText(find('#invite-terms'), `Let ${guest.name} scan this, or send the link. It works once, until ${until}.`);
      show(find('#invite-form'), false);
      show(find('#invitation'), true);
      link.focus();
    } catch (error) {
      showText(find('#invite-error'), messageOf(error));
    }
  });
}
