// Small things done to any text.

const BIDI_CONTROLS = /\p{Bidi_Control}/gu;
const OTHER_CONTROLS = /(?![\t\n])[\p{Cc}\p{Zl}\p{Zp}]/gu;
// A hub counts each site's devices at every paint, and toLocaleString is many times slower.
const NUMBERS = new Intl.NumberFormat('en');

/** One U+202E in a name would otherwise turn the rest of its sentence backwards. @param {string} text */
export const safeText = (text) => text.replace(BIDI_CONTROLS, '').replace(OTHER_CONTROLS, ' ');

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} keyword */
export const spaced = (keyword) => keyword.replaceAll('_', ' ');

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${NUMBERS.format(n)} ${n === 1 ? one : many}`;

/** "Ana is", "Ana and Bo are". @param {string[]} names */
export const whoIs = (names) => `${new Intl.ListFormat('en').format(names)} ${names.length === 1 && names[0] !== 'You' ? 'is' : 'are'}`;

/** @param {string} text */
export const sentence = (text) => capital(text).replace(/[^.!?…]$/, '$&.');

/** Without case and accents, so that "cafe" finds "Café". @param {string} text */
export function fold(text) {
  // Most text has none of the rest, and a hub's search folds that of 20,000 devices.
  if (!/[^ -~]/.test(text)) return text.toLowerCase().replace(/ {2,}/g, ' ').trim();
  // By way of upper case, which makes "ß" and "ss" alike, and the two Greek sigmas.
  const caseless = text.toUpperCase().toLowerCase().replaceAll('ς', 'σ');
  return caseless.normalize('NFD').replace(/\p{M}/gu, '').replaceAll('’', '\'').replace(/\s+/g, ' ').trim();
}
