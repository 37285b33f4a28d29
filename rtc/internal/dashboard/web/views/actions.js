// What the page asks of the gateway, and who may ask it.

import { toast } from '../base/toast.js';
import { capital } from '../logic/text.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/** Sends a command, and tells the operator if it fails. @param {Client} client @param {string} name @param {object} args */
export async function perform(client, name, args) {
  if (client.status !== 'live') toast('Waiting for the gateway. This is sent as soon as it is back.');
  const result = await client.command(name, args);
  if (!result.ok) toast(`Not done. ${capital(result.error.message)}`);
  return result.ok;
}

/** @param {Client} client @param {string} device */
export const acknowledge = (client, device) => perform(client, 'incident.ack', { device });
