// Chooses and words the verdicts on trade for a screen. The gateway or the hub decides them: nothing here does.

import { tradeText } from '../client/siterelay.js';
import { capital, count, fold, whoIs } from './text.js';

/** @import { TradeRow, Verdict } from '../client/siterelay.d.ts' */
/** @import { Mark } from '../base/icons.js' */

/**
 * @typedef {object} Summary Some rows, told by the worst of them.
 * @property {TradeRow} row The worst.
 * @property {string} headline
 * @property {string} [site] On a hub, where the headline's group is.
 * @property {number} others How many other groups or sites have the same bad verdict.
 * @property {string} aside What is said where the row gives no reason.
 */

/** Worst first. A label stands in where a row's own words cannot be used. @type {Readonly<Record<Verdict, {mark: Mark, label: string}>>} */
const VERDICTS = {
  no: { mark: 'offline', label: 'Cannot trade' },
  unknown: { mark: 'unknown', label: 'Cannot tell' },
  likely: { mark: 'likely', label: 'Can probably trade' },
  last: { mark: 'degraded', label: 'Without a spare' },
  yes: { mark: 'online', label: 'Can trade' },
  closed: { mark: 'expected', label: 'Closed' },
};

const WORST_FIRST = Object.keys(VERDICTS);

/** A verdict that only a newer gateway knows is shown as unknown. @param {Pick<TradeRow, 'verdict'>} row @returns {Verdict} */
export const verdictOf = ({ verdict }) => (Object.hasOwn(VERDICTS, verdict) ? verdict : 'unknown');

/** Lower is worse. @param {Pick<TradeRow, 'verdict'>} row */
export const rankOf = (row) => WORST_FIRST.indexOf(verdictOf(row));

/** @param {TradeRow} row */
export const markOf = (row) => VERDICTS[verdictOf(row)].mark;

/** @param {TradeRow} row */
export const isWell = ({ verdict }) => verdict === 'yes' || verdict === 'closed';

/** @param {TradeRow} row */
export const keyOf = ({ site, group }) => `${site}\n${group.toLowerCase()}`;

/** @param {TradeRow} row */
export const subjectOf = ({ site, group }) => group || site;

/** The headline without its subject, to stand under the name: "Cannot take cards", "Down to its last terminal". @param {TradeRow} row */
function labelOf(row) {
  const subject = `${subjectOf(row)} `;
  if (verdictOf(row) === 'unknown' || !row.headline.startsWith(subject)) return VERDICTS[verdictOf(row)].label;
  return capital(row.headline.slice(subject.length).replace(/^is /, ''));
}

/** For a tile, which has room for three words. @param {TradeRow} row */
function shortLabelOf(row) {
  if (row.verdict === 'likely') return VERDICTS.likely.label;
  if (row.verdict !== 'last') return labelOf(row);
  const [last] = labelOf(row).match(/last .*/) ?? [VERDICTS.last.label];
  return capital(last);
}

/** "Its only terminal has been offline for 6 min." @param {TradeRow} row @param {number} now */
export function whyOf(row, now) {
  if (!row.why) return '';
  const text = tradeText({ ...row, headline: '', on_it: [] }, now).slice(': '.length);
  return capital(text);
}

/** @param {TradeRow} row */
export const onItOf = (row) => (row.on_it?.length ? `${whoIs([...row.on_it])} on it.` : '');

/** The rows of a wall, which the URL may limit to a site and a group. @param {readonly TradeRow[] | null | undefined} rows @param {URLSearchParams} query */
export function rowsFor(rows, query) {
  const site = fold(query.get('site') ?? '');
  const group = fold(query.get('group') ?? '');
  if (!site && !group) return rows ?? [];
  return (rows ?? []).filter((row) => (!site || fold(row.site) === site) && (!group || fold(row.group) === group));
}

/** The ids of the devices behind each `no`. @param {readonly TradeRow[] | null | undefined} rows */
export const stoppersOf = (rows) => new Set((rows ?? []).flatMap(({ verdict, because }) => (verdict === 'no' ? because : [])));

/** Each site's rows, in their order. @param {readonly TradeRow[]} rows */
export function bySite(rows) {
  /** @type {Map<string, TradeRow[]>} */
  const sites = new Map();
  for (const row of rows) {
    if (!sites.has(row.site)) sites.set(row.site, []);
    sites.get(row.site)?.push(row);
  }
  return sites;
}

/** The worst row. Of equals it is a whole site's, which says more than one group's. @param {readonly TradeRow[]} rows at least one */
export function leadOf(rows) {
  return rows.reduce((lead, row) => {
    const worse = rankOf(row) - rankOf(lead) || Number(row.group !== '') - Number(lead.group !== '');
    return worse < 0 ? row : lead;
  });
}

/** A refit that lasts a week must not hide a shop that has just stopped. @param {readonly TradeRow[]} rows at least one @param {(row: TradeRow) => boolean} isPlanned */
function unplannedLeadOf(rows, isPlanned) {
  const worst = leadOf(rows);
  const unplanned = isPlanned(worst) ? rows.filter((row) => rankOf(row) === rankOf(worst) && !isPlanned(row)) : [];
  return unplanned.length > 0 ? leadOf(unplanned) : worst;
}

/**
 * @param {readonly TradeRow[]} rows
 * @param {boolean} [namesSite] as on a hub, where a group's name is not enough
 * @param {(row: TradeRow) => boolean} [isPlanned]
 * @returns {Summary | undefined}
 */
export function summarize(rows, namesSite = false, isPlanned = () => false) {
  if (rows.length === 0) return undefined;
  const row = unplannedLeadOf(rows, isPlanned);
  const { headline } = row;
  const site = namesSite && row.group ? row.site : '';
  if (!isWell(row)) return { row, headline, site, others: countOthers(row, rows), aside: '' };
  const sites = namesSite ? [...bySite(rows).values()].map(leadOf) : [];
  if (sites.length > 1 && !row.group) return summarizeWellSites(row, sites);
  return { row, headline, site, others: 0, aside: row.verdict === 'yes' ? closedNote(rows.filter(({ group }) => group), 'group') : '' };
}

/** A whole site's row stands for those of its groups that say the same. @param {TradeRow} lead @param {readonly TradeRow[]} rows */
function countOthers(lead, rows) {
  const alike = rows.filter((row) => rankOf(row) === rankOf(lead));
  const wholeSites = new Set(alike.filter(({ group }) => !group).map(({ site }) => site));
  return alike.filter(({ site, group }) => !group || !wholeSites.has(site)).length - 1;
}

/** @param {TradeRow} row @param {TradeRow[]} sites one row of each @returns {Summary} */
function summarizeWellSites(row, sites) {
  if (row.verdict === 'closed') return { row, headline: `${count(sites.length, 'site')} are closed`, others: 0, aside: '' };
  const open = sites.filter(({ verdict }) => verdict === 'yes');
  const label = open.every((site) => labelOf(site) === labelOf(row)) ? labelOf(row) : VERDICTS.yes.label;
  return { row, headline: `${count(open.length, 'site')} ${label.toLowerCase()}`, others: 0, aside: closedNote(sites, 'site') };
}

/** @param {TradeRow[]} rows @param {string} noun */
function closedNote(rows, noun) {
  const closed = rows.filter(({ verdict }) => verdict === 'closed').length;
  return closed > 0 ? `${count(closed, `${noun} is`, `${noun}s are`)} closed.` : '';
}

/** @param {Summary} summary */
export const othersOf = ({ others }) => (others > 0 ? `+${others.toLocaleString('en')} more` : '');

/** @param {Summary} summary */
export const inOneLine = (summary) => [summary.site && `${summary.site}:`, summary.headline, othersOf(summary)].filter(Boolean).join(' ');

/** One site's summary, for where its name stands beside it. @param {Summary} summary */
export function briefly(summary) {
  const { row } = summary;
  return row.group || verdictOf(row) === 'unknown' ? inOneLine(summary) : labelOf(row);
}

/** @typedef {{id: string, name: string, label: string, row: TradeRow}} Tile */

/** One for each group, or on a hub for each site. A single one would only repeat the headline. @param {readonly TradeRow[]} rows @param {boolean} hub @returns {Tile[]} */
export function tilesOf(rows, hub) {
  const tiles = hub
    ? [...bySite(rows).values()].map(leadOf).map((row) => ({ id: row.site, name: row.site, label: siteLabelOf(row), row }))
    : rows.filter(({ group }) => group).map((row) => ({ id: keyOf(row), name: row.group, label: shortLabelOf(row), row }));
  return tiles.length > 1 ? tiles : [];
}

/** The group comes last, since a tile cuts off what is too long. @param {TradeRow} row */
function siteLabelOf(row) {
  if (!row.group || isWell(row)) return shortLabelOf(row);
  return `${row.verdict === 'no' ? 'Stopped' : shortLabelOf(row)}: ${row.group}`;
}

/** One tile for those that do not fit. It is never better than the worst of them. @param {Tile[]} tiles at least one @returns {Tile} */
export function restOf(tiles) {
  const row = leadOf(tiles.map((tile) => tile.row));
  return { id: '', name: `${tiles.length.toLocaleString('en')} more`, label: restLabelOf(row, tiles), row };
}

/** @param {TradeRow} worst @param {Tile[]} tiles */
function restLabelOf(worst, tiles) {
  const label = shortLabelOf(worst);
  if (tiles.every(({ row }) => shortLabelOf(row) === label)) return label;
  const alike = tiles.filter(({ row }) => rankOf(row) === rankOf(worst)).length;
  if (isWell(worst) && alike < tiles.length) return `${alike} open, ${tiles.length - alike} closed`;
  // "1 can probably trade" would say that the others cannot.
  const words = worst.verdict === 'likely' ? 'not certain' : VERDICTS[verdictOf(worst)].label.toLowerCase();
  return `${alike.toLocaleString('en')} ${words}`;
}
