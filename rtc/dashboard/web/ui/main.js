// The dashboard: signs in, connects, and wires the parts together. Events change state at once; painting waits for a frame.

import { connect } from '../client/siterelay.js';
import { setUpDiagnostics } from './diagnostics.js';
import { find, make, onceAfter, oncePerFrame, setText } from './dom.js';
import { parameter, setParameters } from './filter.js';
import { Header } from './header.js';
import { setTitle } from './health.js';
import { setUpInvite } from './invite.js';
import { List } from './list.js';
import { announcement, onNews } from './news.js';
import { Panel, SITE_ROOM } from './panel.js';
import { signIn, signInAgain } from './signin.js';
import { Summary } from './summary.js';
import { setUpUptime } from './uptime.js';

const AGES_MS = 10000;

const client = connect({ token: await signIn() });
const repaint = oncePerFrame(paint);
const header = new Header(client);
const list = new List(client, open, repaint);
const summary = new Summary(client, () => list.filter());
const panel = new Panel(client, repaint);
setUpDiagnostics(client);
setUpInvite(client);
setUpUptime(client);

function paint() {
  header.paint();
  summary.paint();
  list.paint(panel.room);
  panel.paint();
  setText(find('#site-note-preview'), client.entities.get(`note/${SITE_ROOM}`)?.data.text || 'Nothing noted');
}

/** Opens a room's panel, or closes it with ''. It is a step in the history, for a phone's back button. @param {string} room */
function open(room) {
  const left = parameter('device');
  if (room !== left) setParameters({ device: room }, 'pushState');
  showPanel();
  panel.paint();
  if (room) find('#panel-title').focus();
  else if (!list.focus(left)) find('#headline').focus();
}

function showPanel() {
  const room = parameter('device');
  document.body.classList.toggle('panel-open', room !== '');
  panel.open(room || SITE_ROOM);
  repaint();
}

function followUrl() {
  summary.restore();
  list.filter();
  showPanel();
}

const retitle = onceAfter(500, () => setTitle(client));
client.on('typing', repaint);
client.on('change', () => {
  repaint();
  retitle();
});
client.on('status', (status) => {
  repaint();
  setTitle(client);
  if (status === 'refused') signInAgain();
});
onNews(client, (turns) => find('#news').replaceChildren(make('p', '', announcement(turns, client))));
setInterval(repaint, AGES_MS);

find('#close-panel').addEventListener('click', () => open(''));
find('#open-site-note').addEventListener('click', () => open(SITE_ROOM));
for (const dialog of document.querySelectorAll('dialog')) {
  dialog.querySelector('.close')?.addEventListener('click', () => dialog.close());
}
addEventListener('popstate', followUrl);
addEventListener('keydown', (event) => {
  if (document.querySelector('dialog[open]') || !(event.target instanceof Element)) return;
  if (event.key === 'Escape' && parameter('device')) open('');
  if (event.key === '/' && !event.target.matches('input, textarea, select')) {
    event.preventDefault();
    find('#search').focus();
  }
});

followUrl();
paint();
find('#page').hidden = false;
