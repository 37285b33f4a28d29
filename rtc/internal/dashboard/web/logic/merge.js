// Two people's changes to one text.

/**
 * Keeps both texts whole, theirs first. Only the lines at the start and the end that neither has touched stand once.
 * A line is never cut or joined: "1" with "0" added is "10", and no part of it makes sense alone.
 * @param {string} base what both began with @param {string} theirs @param {string} mine
 */
export function keepBoth(base, theirs, mine) {
  if (theirs === mine) return mine;
  const texts = [base, theirs, mine].map((text) => (text === '' ? [] : text.split('\n')));
  const head = sharedLength(texts);
  const tail = sharedLength(texts.map((lines) => lines.slice(head).reverse()));
  const [, theirLines, myLines] = texts;
  return [...theirLines.slice(0, theirLines.length - tail), ...myLines.slice(head)].join('\n');
}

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
