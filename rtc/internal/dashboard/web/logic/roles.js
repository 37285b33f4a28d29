// Who may do what. The gateway decides: these only keep the page from offering what it would refuse.

import { isProblem, needsAttention, stateOf } from './devices.js';
import { roleThroughHub, whyNotThroughHub } from './through-hub.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

/** @param {Client} client */
export const isAdmin = (client) => client.welcome?.role === 'admin';
/** @param {Client} client */
export const isOperator = (client) => isAdmin(client) || client.welcome?.role === 'operator';
/** A seller has no site note, no alerts and no settings. @param {Client} client */
export const isSeller = (client) => Boolean(client.welcome?.groups?.length);

/** On a hub, the site of a device or a room. @param {Client} client @param {string} id @returns {Device | undefined} */
const siteOf = (client, id) => client.entities.get(`site/${id.split(':')[0]}`)?.data;

/** The role in which one acts on a device or a room. On a hub its site may lower it. @param {Client} client @param {string} id */
export function roleAt(client, id) {
  const { welcome } = client;
  return welcome?.hub ? roleThroughHub(welcome.role, siteOf(client, id)) : welcome?.role;
}

/** @param {Client} client @param {string} id of a device or a room */
export const mayActOn = (client, id) => ['operator', 'admin'].includes(roleAt(client, id) ?? '');

/**
 * Why a hub's operator may not act on a device or a room. Empty if they may, and for anyone else.
 * @param {Client & {whyReadOnly?: string}} client @param {string} id
 */
export function whyReadOnly(client, id) {
  if (!client.welcome?.hub) return client.whyReadOnly ?? '';
  return isOperator(client) ? whyNotThroughHub(siteOf(client, id)) : '';
}

/** @param {Client} client @param {Device} device */
export function mayAcknowledge(client, device) {
  if (!device.incident || !mayActOn(client, device.id)) return false;
  const me = actorAtSite(client);
  const mine = device.incident.acks?.some(({ by }) => by === me);
  return (isProblem(stateOf(device)) || needsAttention(device)) && !mine;
}

/** The name under which one's actions show. @param {Client} client */
export const actorAtSite = ({ welcome }) => (welcome?.hub ? `${welcome.actor}@hub` : welcome?.actor);
