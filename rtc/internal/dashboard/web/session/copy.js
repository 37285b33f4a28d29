// A hub's copy of one site, with the site's own ids, and what the site last said where the hub has masked it. No DOM.

import { lastKnownOf } from '../logic/devices.js';

/** @import { Change, Client, Device, RelayEvent } from '../client/siterelay.d.ts' */

// A hub moves a site's times to its own clock only when the two differ by more than this.
const CLOCK_TOLERANCE_MS = 5000;

export class SiteCopy {
  /** @type {Map<string, RelayEvent>} */ entities = new Map();
  /** By the hub's clock, the site's events prove that it was still in touch with the hub at this time. */
  heardAt = 0;
  /** What goes before the site's ids on the hub. */
  prefix;

  #hub;
  #name;
  /** @type {Map<string, number>} */ #removedAt = new Map();

  /** @param {Client} hub @param {string} name */
  constructor(hub, name) {
    this.#hub = hub;
    this.#name = name;
    this.prefix = `${name}:`;
  }

  /** @returns {Device | undefined} nothing if the hub has no such site, or none for this token */
  get site() { return this.#hub.entities.get(`site/${this.#name}`)?.data; }

  /** @param {string} id */
  isUnconfirmed(id) { return this.#hub.unconfirmed.has(this.prefix + id); }

  /** Takes in the hub's changes, and gives the entities of this site among them. @param {Change[]} changes @returns {Change[]} */
  take(changes) {
    return changes.flatMap((change) => {
      const entity = change.entity.replace(`/${this.prefix}`, '/');
      if (entity === change.entity) return [];
      const before = this.entities.get(entity);
      if (!change.after) {
        this.entities.delete(entity);
        this.#removedAt.set(entity, change.event?.at ?? this.#hub.now());
        return [{ entity, before, event: change.event }];
      }
      const after = this.#localise(entity, change.after);
      this.entities.set(entity, after);
      if (!change.after.data.last_known) this.heardAt = Math.max(this.heardAt, after.at - CLOCK_TOLERANCE_MS);
      return [{ entity, before, after, event: change.event }];
    });
  }

  /**
   * Compares the copy with what the site itself sent, entity by entity. Where the two differ, the later event is the newer.
   * @param {Pick<Client, 'entities' | 'currentAt' | 'now'>} direct
   * @returns {'behind' | 'level' | 'ahead'} `behind` if anything in it is older
   */
  compare(direct) {
    const skew = this.#hub.now() - direct.now();
    const shift = Math.abs(skew) > CLOCK_TOLERANCE_MS ? skew : 0;
    let ahead = false;
    for (const entity of new Set([...direct.entities.keys(), ...this.entities.keys()])) {
      const [theirs, ours] = [direct.entities.get(entity), this.entities.get(entity)];
      if (gist(theirs) === gist(ours)) continue;
      const changedAt = ours?.at ?? this.#removedAt.get(entity) ?? 0;
      if (changedAt < (theirs?.at ?? direct.currentAt) + shift) return 'behind';
      ahead = true;
    }
    return ahead ? 'ahead' : 'level';
  }

  /** @param {string} entity @param {RelayEvent} event @returns {RelayEvent} */
  #localise(entity, event) {
    const local = (/** @type {string | undefined} */ id) => id?.slice(this.prefix.length);
    const data = lastKnownOf(event.data);
    // A mask is newer than what it covers.
    const at = event.data.last_known ? data.since ?? 0 : event.at;
    return { ...event, entity, at, data: { ...data, id: local(data.id), cause: local(data.cause), site: undefined } };
  }
}

/** What people would miss if it were rolled back. Times are left out: the hub moves them to its own clock. @param {RelayEvent | undefined} event */
function gist(event) {
  if (!event) return '';
  const { state, reasons, text, incident, maintenance } = event.data;
  return JSON.stringify([state, reasons, text, incident?.acks?.length, maintenance?.state, maintenance?.reasons]);
}
