// The dashboard: signs in, connects, and wires the parts together. Events change state at once; painting waits for a frame.

import { App } from './base/app.js';
import { find, make, onceAfter, oncePerFrame, setAttribute, setText } from './base/dom.js';
import { Outlet } from './base/outlet.js';
import { setTitle } from './logic/health.js';
import { announcement, onNews } from './logic/news.js';
import { open } from './session/open.js';
import { DevicesView } from './views/devices.js';
import { setUpDiagnostics } from './views/diagnostics.js';
import { Header } from './views/header.js';
import { setUpInvite } from './views/invite.js';
import { SitesView } from './views/sites.js';
import { VIEWS } from './views/table.js';
import { setUpUptime } from './views/uptime.js';

const AGES_MS = 10000;

const app = new App(await open());
const { server, remote, client } = app;
document.body.append(new Outlet(app, 'dialog', VIEWS));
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
