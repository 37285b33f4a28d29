// Times as people say them, in this browser's time zone.

const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const HOUR_AND_MINUTE = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' });
const WITH_SECONDS = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DATE = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short' });

// Formatting a time beyond what a Date holds throws, and would stop the paint.
const formattable = (/** @type {number} */ at) => Math.abs(at) < 8.64e15;

/**
 * In two units: "2 days 23 h". A second unit of zero is left out. As in `siterelay report`, it is rounded to the
 * nearest second, and from there down. No time that has passed reads as none.
 * @param {number} exactMs
 */
export function duration(exactMs) {
  const ms = Math.max(1, Math.round(exactMs / SECOND)) * SECOND;
  if (ms < MINUTE) return `${ms / SECOND} s`;
  if (ms < HOUR) return inTwoUnits(ms, [MINUTE, 'min'], [SECOND, 's']);
  if (ms < 2 * DAY) return inTwoUnits(ms, [HOUR, 'h'], [MINUTE, 'min']);
  return inTwoUnits(ms, [DAY, 'days'], [HOUR, 'h']);
}

/** @param {number} ms @param {[number, string]} large @param {[number, string]} small */
function inTwoUnits(ms, [largeMs, largeName], [smallMs, smallName]) {
  const whole = `${Math.floor(ms / largeMs)} ${largeName}`;
  const rest = Math.floor((ms % largeMs) / smallMs);
  return rest > 0 ? `${whole} ${rest} ${smallName}` : whole;
}

/** How long something has lasted. It has no seconds, which would be out of date at once. @param {number | undefined} since @param {number} now */
export function age(since, now) {
  if (!since) return '';
  const minutes = Math.floor((now - since) / MINUTE);
  return minutes < 1 ? 'just now' : `for ${duration(minutes * MINUTE)}`;
}

/** The time, with the date unless it is today. @param {number} at @param {number} now */
export function moment(at, now) {
  if (!formattable(at)) return '';
  const today = new Date(at).toDateString() === new Date(now).toDateString();
  return today ? HOUR_AND_MINUTE.format(at) : `${DATE.format(at)}, ${HOUR_AND_MINUTE.format(at)}`;
}

/** The time to the second. @param {number} at */
export const exactly = (at) => (formattable(at) ? WITH_SECONDS.format(at) : '');
