// A passing message about something that went well. What went wrong belongs where it stays: at a field, or among the actions.

import { make } from './dom.js';

const SHOWN_MS = 7000;

/** Each page's HTML has the region, because a screen reader watches only those that are there beforehand. @param {string} text */
export function toast(text) {
  const message = make('p', '', text);
  document.querySelector('.toast')?.replaceChildren(message);
  setTimeout(() => message.remove(), SHOWN_MS);
}
