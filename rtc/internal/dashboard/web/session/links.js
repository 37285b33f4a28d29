// Sign-in links and tokens, and what the gateway says about them.
// A link carries its secret in the fragment, which no server or log ever sees.

import { messageOf, okReply } from '../logic/replies.js';

/** @typedef {{token: string} | {invitation: string}} Link */
/** @typedef {{name: string, role: string}} Person */

const TOKEN = /^[\w.~+/=-]+$/;
const TIMEOUT_MS = 15000;

/** The link or token will never work here. Any other error may pass. */
export class BadLink extends Error {}

/** @param {string} fragment without its `#` @returns {Link | null} */
export function linkIn(fragment) {
  const fields = new URLSearchParams(fragment);
  const invitation = fields.get('invite');
  const token = fields.get('token');
  if (invitation !== null) return { invitation };
  return token === null ? null : { token };
}

/** @param {string} text a whole link, or a bare token @returns {Link} */
export const parsePasted = (text) => linkIn(text.replace(/^[^#]*#?/, '')) ?? { token: text };

/** Asks whom a link would sign in. An invitation is not used up. @param {Link} link @returns {Promise<Person>} */
export async function check(link) {
  if ('invitation' in link) {
    const { actor, role } = await call('POST', 'v1/signin', { body: { ...link, check: true } });
    return { name: actor, role };
  }
  if (!TOKEN.test(link.token)) throw new BadLink('That is not a sign-in link or a token.');
  const { name, role } = await call('GET', 'v1/me', link);
  if (role === 'device') throw new BadLink('That is a device’s token, which can only report.');
  return { name, role };
}

/** Gives a link's token. An invitation works once. @param {Link} link @returns {Promise<string>} */
export async function redeem(link) {
  if ('token' in link) return link.token;
  const { token } = await call('POST', 'v1/signin', { body: link });
  return token;
}

/** Ends a token that came from an invitation. The gateway leaves any other, which others may be using. @param {string} token */
export async function endToken(token) {
  try {
    await call('POST', 'v1/signout', { token });
  } catch (error) {
    // A token that is refused has ended already.
    if (!(error instanceof BadLink)) throw error;
  }
}

/** @param {string} method @param {string} path @param {{token?: string, body?: object}} content */
async function call(method, path, { token, body }) {
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { 'Content-Type': 'application/json' }) };
  // With keepalive, a sign-out arrives even if the tab is closed at once.
  const request = fetch(path, { method, headers, body: body && JSON.stringify(body), cache: 'no-store', keepalive: true, signal: AbortSignal.timeout(TIMEOUT_MS) });
  try {
    return await (await okReply(request)).json();
  } catch (error) {
    const status = await request.then((reply) => reply.status, () => 0);
    throw [400, 401, 403, 409, 413].includes(status) ? new BadLink(messageOf(error)) : error;
  }
}
