// The dashboard: signs in, connects, and wires the parts together. Events change state at once; painting waits for a frame.

import { connect } from '../client/siterelay.js';
import { DevicesView } from './devices.js';
import { setUpDiagnostics } from './diagnostics.js';
import { find, make, onceAfter, oncePerFrame, setText } from './dom.js';
import { parameter } from './filter.js';
import { Header } from './header.js';
import { setTitle } from './health.js';
import { setUpInvite } from './invite.js';
import { announcement, onNews } from './news.js';
import { RemoteSite } from './remote.js';
import { signIn, signInAgain } from './signin.js';
import { SitesView } from './sites.js';
import { setUpUptime } from './uptime.js';

const AGES_MS = 10000;

const token = await signIn();
// The server of this page is a gateway or a hub, and only its welcome says which.
const server = connect({ token });
const site = parameter('site');
const remote = site ? new RemoteSite(server, site, token) : null;
const client = remote ?? server;
const header = new Header(client, server);
const repaint = oncePerFrame(paint);
const retitle = onceAfter(500, () => setTitle(client));
/** @type {DevicesView | SitesView | undefined} */
let view;

function paint() {
  header.paint();
  view?.paint();
  setText(find('#path'), remote?.path ?? '');
}

/** @param {boolean} hub */
function chooseView(hub) {
  if (site && !hub) location.replace('./');
  document.body.dataset.view = site ? 'remote' : hub ? 'sites' : 'devices';
  if (hub && !site) return new SitesView(client, repaint);
  return new DevicesView(client, { client: server, prefix: site && `${site}:` }, repaint);
}

server.on('status', (status) => {
  if (server.welcome) view ??= chooseView(server.welcome.hub === true);
  if (status !== 'refused') return;
  client.close();
  signInAgain();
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
setUpUptime(server);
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
