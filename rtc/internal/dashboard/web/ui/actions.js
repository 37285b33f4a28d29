// What the page asks of the gateway, and who may ask it.

import { toast } from './dom.js';
import { capital, isProblem, needsAttention, serverOf, stateOf } from './words.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

// The gateway decides. These only keep the page from offering what it would refuse.
/** @param {Client} client */
export const isAdmin = (client) => client.welcome?.role === 'admin';
/** @param {Client} client */
export const isOperator = (client) => isAdmin(client) || client.welcome?.role === 'operator';

/** @param {Client} client @param {Device} device */
export function mayAcknowledge(client, device) {
  const mine = device.incident?.acks?.some(({ by }) => by === client.welcome?.actor);
  return isOperator(client) && Boolean(device.incident) && (isProblem(stateOf(device)) || needsAttention(device)) && !mine;
}

/** Sends a command, and tells the operator if it fails. @param {Client} client @param {string} name @param {object} args */
export async function perform(client, name, args) {
  if (client.status !== 'live') toast('Waiting for the gateway. This is sent as soon as it is back.');
  const result = await client.command(name, args);
  if (!result.ok) toast(`Not done. ${capital(result.error.message)}`);
  return result.ok;
}

/** @param {Client} client @param {string} device */
export const acknowledge = (client, device) => perform(client, 'incident.ack', { device });

/** Gives a successful reply, or throws an error that is fit to show. @param {Promise<Response>} request @param {Client} [asked] */
export async function answer(request, asked) {
  const server = serverOf(asked);
  const reply = await request.catch(() => { throw new Error(`The ${server} does not answer.`); });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => null);
  throw new Error(capital(String(body?.error?.message ?? `the ${server} answered with status ${reply.status}.`)));
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
