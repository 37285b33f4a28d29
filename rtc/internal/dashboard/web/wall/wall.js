// The wall: a display that nobody touches. It shows what fits, the worst first, and looks after itself.

import { find, make, onceAfter, oncePerFrame, setAttribute, setChildren, setText, show, showText } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { LABELS, lastKnownOf, nameOf, needsAttention, readingOf, sinceOf, standingOf, STANDINGS, tally, watched } from '../logic/devices.js';
import { matcher, parameter } from '../logic/filter.js';
import { headlineOf, NO_SUCH_SITE, onUpgrade, setTitle, STATUS_LABELS, transportOf, troubleOf, warningOf } from '../logic/health.js';
import { onNews } from '../logic/news.js';
import { byPlace, placeFor } from '../logic/order.js';
import { age, MINUTE, moment } from '../logic/time.js';
import { ackedBy, conditionOf, explain, headline, whereOf } from '../logic/words.js';
import { open } from '../session/open.js';
import { Chime } from './chime.js';

/** @import { Device } from '../client/siterelay.d.ts' */
/** @import { Turn } from '../logic/news.js' */
/** @import { RemoteSite } from '../session/remote.js' */

const MAX_CARDS = 12;
const MAX_NAMES = 3;
// A brief catch-up is not worth the whole screen.
const PATIENCE_MS = 2000;

const { server, remote, client } = await open();
const matches = matcher(new URLSearchParams(location.search));
const chime = new Chime(find('#chime'));
const repaint = oncePerFrame(paint);
const retitle = onceAfter(500, () => setTitle(client));
let liveAt = performance.now();

/** @param {Device} device */
function card(device) {
  const standing = standingOf(device);
  // The card's last line says that it is not confirmed, which leaves the large type for what was wrong.
  const { what, advice } = explain({ ...device, unconfirmed: false }, client);
  const element = make('li', 'card',
    make('p', 'when', icon(standing), make('strong', '', LABELS[standing]), age(sinceOf(device), client.now()),
      make('span', 'people', ackedBy(device) || (device.group ?? ''))),
    make('h2', '', whereOf(device), nameOf(device)), make('p', 'what', device.unconfirmed ? `Last known: ${conditionOf(readingOf(lastKnownOf(device)))}` : what), make('p', 'advice', advice));
  element.dataset.standing = standing;
  return element;
}

/** Names the devices that are not confirmed and have no card. @param {Device[]} devices */
function awaited(devices) {
  const waiting = devices.filter((device) => device.unconfirmed && !needsAttention(device));
  const names = waiting.slice(0, MAX_NAMES).map((device) => `${whereOf(device)}${nameOf(device)} (last known: ${conditionOf(device)})`);
  if (waiting.length > MAX_NAMES) names.push(`${(waiting.length - MAX_NAMES).toLocaleString('en')} more`);
  return names.length > 0 ? `Not confirmed: ${new Intl.ListFormat('en').format(names)}` : '';
}

function paint() {
  const all = watched(client);
  const devices = all.filter(matches);
  const counts = tally(devices);
  const problems = devices.filter(needsAttention).map((device) => ({ ...placeFor(device), device })).sort(byPlace);
  const shown = problems.slice(0, problems.length > MAX_CARDS ? MAX_CARDS - 1 : MAX_CARDS);
  const cards = shown.map(({ device }) => card(device));
  if (shown.length < problems.length) cards.push(make('li', 'card rest', `and ${problems.length - shown.length} more`));
  setChildren(find('#cards'), cards);
  setAttribute(find('#cards'), 'data-size', [2, 4, 6, 9, 12].find((size) => cards.length <= size)?.toString() ?? '');
  const lead = devices.length === 0 && all.length > 0 ? 'No device matches the filter' : headline(counts);
  // The warning covers the headline only for the eye.
  setText(find('#headline'), client.status === 'live' ? lead : headlineOf(client));
  showText(find('#awaited'), awaited(devices));
  find('#page').classList.toggle('calm', problems.length === 0);
  const overall = counts.unconfirmed > 0 ? 'unconfirmed' : 'online';
  setAttribute(find('#all-well'), 'data-standing', overall);
  setChildren(find('#all-well'), problems.length === 0 && counts[overall] > 0 ? [icon(overall)] : []);
  setChildren(find('#counts'), STANDINGS.filter((standing) => counts[standing] > 0).map((standing) => {
    const item = make('li', '', icon(standing), make('strong', '', counts[standing].toLocaleString('en')), LABELS[standing]);
    item.dataset.standing = standing;
    return item;
  }));
  paintHealth();
}

function paintHealth() {
  const { status } = client;
  if (status === 'live') liveAt = performance.now();
  const brief = status === 'catching-up' && find('#warning').matches('.gone') && performance.now() - liveAt < PATIENCE_MS;
  setAttribute(document.body, 'data-status', status);
  setText(find('#site'), [parameter('site') || client.welcome?.site, parameter('group')].filter(Boolean).join(' · '));
  setText(find('#status'), [STATUS_LABELS[status], transportOf(client)].filter(Boolean).join(' · '));
  setText(find('#clock'), moment(client.now(), client.now()));
  showText(find('#trouble'), troubleOf(client));
  setText(find('#warning-title'), remote?.missing ? NO_SUCH_SITE : STATUS_LABELS[status]);
  find('#warning').classList.toggle('mild', Boolean(remote?.missing || remote?.resting));
  setText(find('#warning-text'), warningOf(client));
  show(find('#warning'), status !== 'live' && !brief);
}

/** Nobody is there to press reload. A reload while the gateway is away would leave the browser's error page for good. */
async function recover() {
  const reply = await client.fetch('/v1/history?limit=1').catch(() => null);
  if (reply?.ok) location.reload();
}

/** @param {Turn[]} turns */
function ringIfWorse(turns) {
  const rank = (/** @type {Device | undefined} */ device) => (device && needsAttention(device) ? placeFor(device).rank : Infinity);
  if (turns.some(({ before, after }) => after && matches(after) && rank(after) < rank(before))) chime.ring();
}

/** The hub may lose a site long before the direct connection does. One that was lost when the wall opened is no news. @param {RemoteSite} site */
function ringWhenLost(site) {
  let wasLost = true;
  site.on('status', onceAfter(PATIENCE_MS, () => {
    if (site.cursor.epoch === '') return;
    if (site.lost && !wasLost) chime.ring();
    wasLost = site.lost;
  }));
}

const stayAwake = () => navigator.wakeLock?.request().catch(() => {});

client.on('change', () => {
  repaint();
  retitle();
});
client.on('status', () => {
  repaint();
  setTitle(client);
});
server.on('status', (status) => {
  if (status === 'refused' || status === 'closed') setInterval(recover, MINUTE);
});
onNews(client, ringIfWorse);
if (remote) ringWhenLost(remote);
onUpgrade(server, () => location.reload());
setInterval(repaint, 1000);
document.addEventListener('visibilitychange', stayAwake);
stayAwake();
paint();
find('#page').hidden = false;
