// What a site lets a hub's users do without a direct connection. The site decides: this only keeps the page from offering
// what would be refused, and says why.

/** @import { Device, Welcome } from '../client/siterelay.d.ts' */

/** @type {Welcome['role'][]} */
const RANKS = ['viewer', 'operator', 'admin'];

/**
 * Why the hub cannot carry an operator's action to a site. Empty if it can.
 * @param {Device | undefined} site as the hub has it
 */
export function whyNotThroughHub(site) {
  if (!site) return 'The hub does not know this site.';
  if (site.reasons?.includes('not_joined')) return 'The site has not joined yet.';
  if (site.reasons?.includes('duplicate_site')) return 'Two gateways use this site’s name, so neither is sent anything.';
  if (site.state === 'offline') return 'The site is offline, so nothing can be changed until it is back.';
  if (site.max_role === 'viewer') return 'The site lets the hub’s users only look: its max_role is viewer.';
  if (site.cannot?.includes('commands')) return 'The site’s gateway is too old to take changes through the hub. It needs an upgrade, or a direct connection.';
  return site.state === 'online' && site.takes_commands ? '' : 'The hub has no current state of this site, so nothing can be changed yet.';
}

/** The lower of a user's role and the site's `max_role`. @param {string | undefined} role at the hub @param {Device | undefined} site */
export function roleThroughHub(role, site) {
  if (whyNotThroughHub(site)) return 'viewer';
  const rankOf = (/** @type {string | undefined} */ name) => RANKS.findIndex((known) => known === name);
  return RANKS[Math.min(rankOf(role), rankOf(site?.max_role))] ?? 'viewer';
}
