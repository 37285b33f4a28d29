// Patterns of shops' names, read as the hub reads them: Go's path.Match, in which capitals count.

/** @typedef {'*' | ((letter: string) => boolean)} Step */

const LETTER = String.raw`(?:\\.|[^\\\]-])`;
const RANGE = new RegExp(`(${LETTER})(?:-(${LETTER}))?`, 'gu');
const PIECE = new RegExp(String.raw`\[(?:\^|(?!\^))(?:${LETTER}(?:-${LETTER})?)+\]|\\.|[^[\\]`, 'guy');

/** @param {string} text with commas or spaces between them */
export const patternsIn = (text) => text.split(/[\s,]+/).filter(Boolean);

/** The mistake, if there is one. @param {string} text */
export function checkPatterns(text) {
  const patterns = patternsIn(text);
  const bad = patterns.find((pattern) => !stepsOf(pattern));
  if (bad) return `“${bad}” is not a pattern, such as north-*.`;
  return patterns.length === 0 ? 'Name the shops, as in north-*, or * for all.' : undefined;
}

/** A pattern with a mistake fits nothing. @param {string[]} patterns @returns {(name: string) => boolean} */
export function matcher(patterns) {
  const all = patterns.map(stepsOf);
  return (name) => all.some((steps) => steps && fits(steps, name));
}

/** @param {string} pattern @returns {Step[] | undefined} */
function stepsOf(pattern) {
  const pieces = pattern.match(PIECE) ?? [];
  return pieces.join('') === pattern ? pieces.map(stepOf) : undefined;
}

/** @param {string} piece @returns {Step} */
function stepOf(piece) {
  const plain = (/** @type {string} */ letter) => letter.replace(/^\\/, '');
  if (piece === '*') return '*';
  if (piece === '?') return () => true;
  if (piece[0] !== '[') return (letter) => letter === plain(piece);
  const negated = piece[1] === '^';
  const ranges = [...piece.slice(negated ? 2 : 1, -1).matchAll(RANGE)].map(([, low, high = low]) => [plain(low), plain(high)]);
  return (letter) => ranges.some(([low, high]) => low <= letter && letter <= high) !== negated;
}

/** Goes back only to the last star. A regular expression with many stars could hang the page. @param {Step[]} steps @param {string} name */
function fits(steps, name) {
  let star = -1;
  let starAt = 0;
  let next = 0;
  for (let at = 0; at < name.length;) {
    const step = steps[next];
    if (step === '*') [star, starAt, next] = [next, at, next + 1];
    else if (step?.(name[at])) [at, next] = [at + 1, next + 1];
    else if (star >= 0) [at, next] = [++starAt, star + 1];
    else return false;
  }
  return steps.slice(next).every((step) => step === '*');
}
