// Every view that the URL can name.

/** @type {import('../base/outlet.js').Route[]} */
export const VIEWS = [
];
