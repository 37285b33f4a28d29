// The two ways to a gateway. Each feeds an inbox until its signal aborts, and gives back the means to send.

import { Failure, NO_PATH, ORIGIN_NOT_ALLOWED, Refused, Unavailable } from './failures.js';

/** @import { Gateway } from './gateway.js' */
/** @import { Inbox } from './inbox.js' */

/** @typedef {{status: (text: string) => void, typing: (text: string) => void}} Senders */
/** @typedef {(gateway: Gateway, token: string, inbox: Inbox, signal: AbortSignal) => Promise<Senders>} Open */

const SIGNAL_TIMEOUT_MS = 8000;
const GATHER_MS = 3000;
// A hint that has to queue is already too late.
const MAX_TYPING_BACKLOG = 1024;

/** @type {Open} */
export async function openWebRTC(gateway, token, inbox, signal) {
  const iceServers = await gateway.iceServers();
  signal.throwIfAborted();
  const peer = new RTCPeerConnection({ iceServers });
  signal.addEventListener('abort', () => peer.close());
  const status = peer.createDataChannel('status', { negotiated: true, id: 0 });
  const typing = peer.createDataChannel('typing', { negotiated: true, id: 1, ordered: false, maxRetransmits: 0 });
  for (const channel of [status, typing]) {
    channel.binaryType = 'arraybuffer';
    channel.onmessage = ({ data }) => inbox.push(data);
  }
  status.onclose = () => inbox.end('The connection closed.');
  peer.onconnectionstatechange = () => {
    if (peer.connectionState === 'failed') inbox.end('WebRTC found no path to the gateway.', NO_PATH);
  };

  await peer.setLocalDescription(await peer.createOffer());
  // The gateway learns a direct address from the first packet, so only STUN and TURN are worth waiting for.
  if (iceServers.length > 0) await candidatesGathered(peer);
  const body = JSON.stringify({ type: 'offer', sdp: peer.localDescription?.sdp });
  const reply = await request(gateway, gateway.connectPath, token, { method: 'POST', body });
  if (!reply.ok) {
    const { message, code } = await errorOf(reply);
    throw new Failure(message, code);
  }
  await peer.setRemoteDescription({ type: 'answer', sdp: (await reply.json()).sdp });
  return {
    status(text) {
      if (status.readyState === 'open') status.send(text);
    },
    typing(text) {
      if (typing.readyState === 'open' && typing.bufferedAmount < MAX_TYPING_BACKLOG) typing.send(text);
    },
  };
}

/** @type {Open} */
export async function openWebSocket(gateway, token, inbox, signal) {
  const path = String(gateway.socketPath);
  const socket = new WebSocket(gateway.url(path).href.replace(/^http/, 'ws'), ['siterelay.v1', `bearer.${token}`]);
  signal.addEventListener('abort', () => socket.close());
  socket.binaryType = 'arraybuffer';
  socket.onmessage = ({ data }) => inbox.push(data);
  const opened = await new Promise((resolve) => {
    socket.onopen = () => resolve(true);
    socket.onclose = () => resolve(false);
    setTimeout(resolve, SIGNAL_TIMEOUT_MS, false);
  });
  if (!opened) {
    // A browser hides why a handshake failed, but a plain request shows a refused token.
    await request(gateway, path, token, {});
    throw new Error('Neither WebRTC nor a WebSocket reaches the gateway.');
  }
  socket.onclose = () => inbox.end('The connection closed.');
  return {
    status(text) {
      if (socket.readyState === WebSocket.OPEN) socket.send(text);
    },
    typing(text) {
      if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_TYPING_BACKLOG) socket.send(text);
    },
  };
}

/**
 * Throws for what no other transport would mend: no answer, a refused token, or a full gateway.
 * @param {Gateway} gateway @param {string} path @param {string} token @param {RequestInit} init
 */
async function request(gateway, path, token, init) {
  const reply = await gateway.fetch(path, token, { ...init, signal: AbortSignal.timeout(SIGNAL_TIMEOUT_MS) }).catch(async (error) => {
    // A refused origin fails at once, so after a timeout there is no need to ask.
    if (error instanceof TypeError && await gateway.refusesOrigin()) {
      throw new Unavailable(`The gateway does not allow this page. Add "${location.origin}" to its allowed_origins.`, ORIGIN_NOT_ALLOWED);
    }
    throw new Unavailable('The gateway does not answer.');
  });
  if (![401, 403, 429].includes(reply.status)) return reply;
  const { message, code } = await errorOf(reply);
  throw reply.status === 429 ? new Unavailable(message, code) : new Refused(message);
}

/** @param {Response} reply */
async function errorOf(reply) {
  const body = await reply.json().catch(() => null);
  return {
    message: String(body?.error?.message ?? `The gateway answered with status ${reply.status}.`),
    code: String(body?.error?.code ?? ''),
  };
}

/** @param {RTCPeerConnection} peer */
function candidatesGathered(peer) {
  return new Promise((resolve) => {
    peer.onicegatheringstatechange = () => {
      if (peer.iceGatheringState === 'complete') resolve(null);
    };
    setTimeout(resolve, peer.iceGatheringState === 'complete' ? 0 : GATHER_MS);
  });
}
