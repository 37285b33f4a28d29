// Turns a failed HTTP request into a sentence for the operator.

import { capital } from './text.js';
import { serverOf } from './words.js';

/** @import { Client } from '../client/siterelay.d.ts' */

/** Gives a successful reply, or throws an error that is fit to show. @param {Promise<Response>} request @param {Client} [asked] */
export async function okReply(request, asked) {
  const server = serverOf(asked);
  const reply = await request.catch(() => { throw new Error(`The ${server} does not answer.`); });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => null);
  throw new Error(capital(String(body?.error?.message ?? `the ${server} answered with status ${reply.status}.`)));
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
