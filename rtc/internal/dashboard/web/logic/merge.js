// Two people's changes to one text.

/**
 * Keeps every line of both texts, in order. What neither has touched stands once, and where they differ theirs is first.
 * A line is never cut or joined: "1" with "0" added is "10", and no part of it makes sense alone.
 * @param {string} base what both began with @param {string} theirs @param {string} mine
 */
export function keepBoth(base, theirs, mine) {
  const texts = [base, theirs, mine].map((text) => (text === '' ? [] : text.split('\n')));
  return mergeLines(texts).join('\n');
}

/** Splits the texts at a line that each has exactly once, and merges either side. @param {string[][]} texts base, theirs, mine @returns {string[]} */
function mergeLines(texts) {
  const [base, theirs, mine] = texts;
  if (theirs.length === mine.length && sharedLength([theirs, mine]) === mine.length) return mine;
  const untouched = base.find((line) => line.trim() && texts.every((lines) => hasOnce(lines, line)));
  if (untouched) {
    const before = texts.map((lines) => lines.slice(0, lines.indexOf(untouched)));
    const after = texts.map((lines) => lines.slice(lines.indexOf(untouched) + 1));
    return [...mergeLines(before), untouched, ...mergeLines(after)];
  }
  // Blank and repeated lines are known to be the same ones only at the start and the end.
  const head = sharedLength(texts);
  const tail = sharedLength(texts.map((lines) => lines.slice(head).reverse()));
  return [...theirs.slice(0, theirs.length - tail), ...mine.slice(head)];
}

/** @param {string[]} lines @param {string} line */
const hasOnce = (lines, line) => lines.includes(line) && lines.indexOf(line) === lines.lastIndexOf(line);

/**
 * Where a selection belongs once its text is replaced. It stays by the same characters, and never comes to cover new
 * ones, which the next key would delete.
 * @param {string} before @param {string} after @param {number} start @param {number} end
 * @returns {[start: number, end: number]}
 */
export function moveSelection(before, after, start, end) {
  const head = sharedLength([before, after]);
  const tail = sharedLength([before, after].map((text) => text.slice(head).split('').reverse()));
  const growth = after.length - before.length;
  if (end <= head) return [start, end];
  if (start >= before.length - tail) return [start + growth, end + growth];
  return [after.length - tail, after.length - tail];
}

/** How many items at their start all the lists share. @param {ArrayLike<string>[]} lists */
function sharedLength([first, ...others]) {
  let length = 0;
  while (length < first.length && others.every((other) => other[length] === first[length])) length++;
  return length;
}
