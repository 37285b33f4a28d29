// The wall: a display that nobody touches. It shows what fits, the worst first, and looks after itself.

import { connect } from '../client/siterelay.js';
import { Chime } from './chime.js';
import { fill, find, make, oncePerFrame, say, setAttribute, setText, show } from './dom.js';
import { matcher, parameter } from './filter.js';
import { onUpgrade, setTitle, STATUS_LABELS, transportOf, troubleOf, warningOf } from './health.js';
import { icon } from './icons.js';
import { onNews, troubled } from './news.js';
import { byPlace, placeFor } from './order.js';
import { signIn, signInAgain } from './signin.js';
import { age, MINUTE, moment } from './time.js';
import { ackedBy, explain, headline, LABELS, nameOf, STANDINGS, standingOf, tally, watched, whereOf } from './words.js';

/** @import { Device } from '../client/siterelay.d.ts' */

const MAX_CARDS = 12;
// A brief catch-up is not worth the whole screen.
const PATIENCE_MS = 2000;

const client = connect({ token: await signIn() });
const matches = matcher(new URLSearchParams(location.search));
const chime = new Chime(find('#chime'));
const repaint = oncePerFrame(paint);
let liveAt = performance.now();

/** @param {Device} device */
function card(device) {
  const standing = standingOf(device);
  const { what, advice } = explain(device, client);
  const element = make('li', 'card',
    make('p', 'when', icon(standing), make('strong', '', LABELS[standing]), age(device.since, client.now()),
      make('span', 'people', ackedBy(device) || (device.group ?? ''))),
    make('h2', '', whereOf(device), nameOf(device)), make('p', 'what', what), make('p', 'advice', advice));
  element.dataset.standing = standing;
  return element;
}

function paint() {
  const all = watched(client);
  const devices = all.filter(matches);
  const counts = tally(devices);
  const problems = devices.filter(troubled).map((device) => ({ ...placeFor(device), device })).sort(byPlace);
  const shown = problems.slice(0, problems.length > MAX_CARDS ? MAX_CARDS - 1 : MAX_CARDS);
  const cards = shown.map(({ device }) => card(device));
  if (shown.length < problems.length) cards.push(make('li', 'card rest', `and ${problems.length - shown.length} more`));
  fill(find('#cards'), cards);
  setAttribute(find('#cards'), 'data-size', [2, 4, 6, 9, 12].find((size) => cards.length <= size)?.toString() ?? '');
  setText(find('#headline'), devices.length === 0 && all.length > 0 ? 'No device matches the filter' : headline(counts));
  find('#page').classList.toggle('calm', problems.length === 0);
  fill(find('#all-well'), problems.length === 0 && counts.online > 0 ? [icon('online')] : []);
  fill(find('#counts'), STANDINGS.filter((standing) => counts[standing] > 0).map((standing) => {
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
  setText(find('#status'), `${STATUS_LABELS[status]} · ${transportOf(client)}`);
  setText(find('#clock'), moment(client.now(), client.now()));
  say(find('#trouble'), troubleOf(client));
  setText(find('#warning-title'), STATUS_LABELS[status]);
  setText(find('#warning-text'), warningOf(client));
  show(find('#warning'), status !== 'live' && !brief);
}

/** Nobody is there to press reload. A reload while the gateway is away would leave the browser's error page for good. */
async function recover() {
  const reply = await client.fetch('/v1/history?limit=1').catch(() => null);
  if (reply?.ok) location.reload();
}

const stayAwake = () => navigator.wakeLock?.request().catch(() => {});

client.on('change', repaint);
client.on('status', (status) => {
  repaint();
  setTitle(client);
  if (status === 'refused') signInAgain();
  if (status === 'refused' || status === 'closed') setInterval(recover, MINUTE);
});
onNews(client, (turns) => {
  setTitle(client);
  const rank = (/** @type {Device | undefined} */ device) => (device && troubled(device) ? placeFor(device).rank : Infinity);
  if (turns.some(({ before, after }) => after && matches(after) && rank(after) < rank(before))) chime.ring();
});
onUpgrade(client, () => location.reload());
setInterval(repaint, 1000);
document.addEventListener('visibilitychange', stayAwake);
stayAwake();
paint();
find('#page').hidden = false;
