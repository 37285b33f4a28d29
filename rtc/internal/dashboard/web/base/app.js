// What every view is given: the connections, the URL, and whatever must outlast a view.

import { Census } from '../logic/census.js';
import { ConnectionLog } from '../logic/connection-log.js';
import { Notes } from '../logic/notes.js';
import { ActionQueue } from '../logic/queue.js';
import { oncePerFrame } from './dom.js';
import { Router } from './router.js';

/** @import { Client } from '../client/siterelay.d.ts' */
/** @import { Source } from '../logic/health.js' */
/** @import { RemoteSite } from '../session/remote.js' */

// Texts such as "for 5 min" change with no event.
const AGES_MS = 10000;

export class App {
  router = new Router();
  /** @type {Set<() => string>} Each names something that would be lost with the page, or gives ''. */ losses = new Set();
  /** @type {Set<() => void>} */ #painters = new Set();

  /** Has every mounted view painted in the next frame. Events change state at once, and only painting waits. */
  repaint = oncePerFrame(() => {
    for (const paint of this.#painters) paint();
  });

  /** @param {{server: Client, remote: RemoteSite | null, client: Source, signOut: () => void}} session */
  constructor({ server, remote, client, signOut }) {
    /** Where the operator is signed in: a gateway or a hub. */
    this.server = server;
    /** The site that is opened from a hub, if any. */
    this.remote = remote;
    /** What is shown: that site, or else the server. */
    this.client = client;
    this.signOut = signOut;
    this.census = new Census(client).follow();
    this.actions = new ActionQueue(client, this.repaint);
    this.notes = new Notes(client, this.actions);
    this.log = new ConnectionLog(client);

    server.on('status', this.repaint);
    client.on('status', this.repaint);
    client.on('change', this.repaint);
    client.on('trade', this.repaint);
    client.on('typing', this.repaint);
    this.router.onChange(this.repaint);
    setInterval(this.repaint, AGES_MS);
  }

  /** @param {() => void} paint @returns {() => void} stops it */
  onPaint(paint) {
    this.#painters.add(paint);
    return () => this.#painters.delete(paint);
  }
}
