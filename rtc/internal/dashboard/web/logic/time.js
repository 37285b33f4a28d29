// Times as people say them, in this browser's time zone.

export const MINUTE = 60000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const TIME = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' });
const SECONDS = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DATE = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short' });

// Formatting a time beyond what a Date holds throws, and would stop the paint.
const formattable = (/** @type {number} */ at) => Math.abs(at) < 8.64e15;

/** @param {number} ms */
export function duration(ms) {
  if (ms < MINUTE) return `${Math.max(1, Math.floor(ms / 1000))} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  const minutes = Math.floor((ms % HOUR) / MINUTE);
  if (ms < 10 * HOUR && minutes > 0) return `${Math.floor(ms / HOUR)} h ${minutes} min`;
  return ms < 2 * DAY ? `${Math.floor(ms / HOUR)} h` : `${Math.floor(ms / DAY)} days`;
}

/** How long something has lasted. @param {number | undefined} since @param {number} now */
export function age(since, now) {
  if (!since) return '';
  return now - since < MINUTE ? 'just now' : `for ${duration(now - since)}`;
}

/** The time, with the date unless it is today. @param {number} at @param {number} now */
export function moment(at, now) {
  if (!formattable(at)) return '';
  const today = new Date(at).toDateString() === new Date(now).toDateString();
  return today ? TIME.format(at) : `${DATE.format(at)}, ${TIME.format(at)}`;
}

/** @param {number} at */
export const exactly = (at) => (formattable(at) ? SECONDS.format(at) : '');

/** Rounded down, so that 100% means no outage at all. @param {number | null} share */
export const percent = (share) => (share == null ? '–' : `${Math.floor(share * 1000 + 1e-9) / 10}%`);
