// The dashboard: signs in, connects, and wires the parts together. Events change state at once; painting waits for a frame.

import { DevicesView } from './devices.js';
import { setUpDiagnostics } from './diagnostics.js';
import { find, make, onceAfter, oncePerFrame, setAttribute, setText } from './dom.js';
import { Header } from './header.js';
import { setTitle } from './health.js';
import { setUpInvite } from './invite.js';
import { announcement, onNews } from './news.js';
import { open } from './open.js';
import { SitesView } from './sites.js';
import { setUpUptime } from './uptime.js';

const AGES_MS = 10000;

const { server, remote, client } = await open();
const header = new Header(client, server);
const repaint = oncePerFrame(paint);
const retitle = onceAfter(500, () => setTitle(client));
/** @type {DevicesView | SitesView | undefined} */
let view;

function paint() {
  header.paint();
  view?.paint();
  if (!remote) return;
  setText(find('#path'), remote.path);
  if (view) setAttribute(document.body, 'data-view', remote.missing ? 'missing' : 'remote');
}

function chooseView() {
  const sites = server.welcome?.hub && !remote;
  document.body.dataset.view = remote ? 'remote' : sites ? 'sites' : 'devices';
  return sites ? new SitesView(client, repaint) : new DevicesView(client, repaint);
}

server.on('status', () => {
  if (server.welcome) view ??= chooseView();
  repaint();
});
client.on('status', () => {
  repaint();
  setTitle(client);
});
client.on('change', () => {
  repaint();
  retitle();
});
client.on('typing', repaint);
onNews(client, (turns) => find('#news').replaceChildren(make('p', '', announcement(turns, client))));
setInterval(repaint, AGES_MS);

setUpDiagnostics(client);
setUpInvite(server);
setUpUptime(client);
for (const dialog of document.querySelectorAll('dialog')) {
  dialog.querySelector('.close')?.addEventListener('click', () => dialog.close());
}
addEventListener('keydown', (event) => {
  if (event.key !== '/' || document.querySelector('dialog[open], :is(input, textarea, select):focus')) return;
  event.preventDefault();
  find('#search').focus();
});

paint();
find('#page').hidden = false;
