// What an operator can ask for a device. Each action names what the operator saw, so one that has waited cannot fall on
// another incident or on a colleague's maintenance. The gateway checks that too, but an older one does not.

import { deviceOf, nameOf, readingOf } from './devices.js';
import { moment } from './time.js';
import { conditionOf, untilOf } from './words.js';

/** @import { Client, Device, Result } from '../client/siterelay.d.ts' */
/** @import { ActionQueue } from './queue.js' */

/** @typedef {{client: Client, actions: ActionQueue}} Context */

/** A device's name, or its id once it is gone. @param {Client} client @param {string} id */
export const nameFor = (client, id) => deviceOf(client, id)?.name || id;

// A hub moves the times of a site whose clock is off. Moved back, they name the same thing in its copy and at the site.

/** @param {Device | undefined} device */
const incidentOf = (device) => device?.incident && device.incident.since - (device.clock_shift ?? 0);

/** A device's own maintenance, which the whole site's is not. @param {Device | undefined} device @returns {Device['maintenance']} */
export function ownMaintenanceOf(device) {
  const maintenance = device?.maintenance;
  if (!maintenance || maintenance.whole_site) return undefined;
  return maintenance.until ? { ...maintenance, until: maintenance.until - (device.clock_shift ?? 0) } : maintenance;
}

/** @param {Context} context @param {string} id */
export function acknowledge({ client, actions }, id) {
  const device = deviceOf(client, id);
  if (!device?.incident) return;
  const { since } = device.incident;
  const incident = incidentOf(device);
  actions.add({
    label: `I’m on it: ${nameOf(device)} (${conditionOf(readingOf(device))}, since ${moment(since, client.now())})`,
    key: `acknowledge ${id}`,
    command: 'incident.ack',
    args: () => ({ device: id, if_incident: incident }),
    obstacle: () => (incidentOf(deviceOf(client, id)) === incident ? '' : 'That incident has ended.'),
  });
}

/** @param {Context} context @param {string} id @param {() => void} onAccepted */
export function checkNow({ client, actions }, id, onAccepted) {
  actions.add({
    label: `Check now: ${nameFor(client, id)}`,
    key: `check ${id}`,
    command: 'device.check',
    args: () => ({ device: id }),
    onResult: ({ ok }) => ok && onAccepted(),
  });
}

/** @param {Context} context @param {string} id */
export function removeDevice({ client, actions }, id) {
  actions.add({
    label: `Remove: ${nameFor(client, id)}`,
    key: `remove ${id}`,
    command: 'device.remove',
    args: () => ({ device: id }),
  });
}

/** @param {string} id */
export const maintenanceKey = (id) => `maintenance ${id}`;

/**
 * @param {Context} context
 * @param {string} id
 * @param {{reason: string, ms: number, replacing: Device['maintenance']}} request `replacing` is what the operator agreed to replace
 * @returns {Promise<Result>}
 */
export function startMaintenance({ client, actions }, id, { reason, ms, replacing }) {
  return new Promise((onResult) => {
    actions.add({
      label: `Start maintenance: ${nameFor(client, id)}`,
      key: maintenanceKey(id),
      command: 'maintenance.start',
      args: () => ({ device: id, reason, duration_ms: ms, if_maintenance: replacing ?? {} }),
      obstacle: () => otherMaintenance(client, id, replacing),
      onResult,
    });
  });
}

/** @param {Context} context @param {string} id */
export function endMaintenance({ client, actions }, id) {
  const seen = ownMaintenanceOf(deviceOf(client, id));
  actions.add({
    label: `End maintenance: ${nameFor(client, id)}`,
    key: maintenanceKey(id),
    command: 'maintenance.end',
    args: () => ({ device: id, if_maintenance: seen ?? {} }),
    obstacle: () => otherMaintenance(client, id, seen),
  });
}

/** Describes the maintenance in force, unless it is the one that the operator saw. @param {Client} client @param {string} id @param {Device['maintenance']} seen */
export function otherMaintenance(client, id, seen) {
  const device = deviceOf(client, id);
  const current = ownMaintenanceOf(device);
  if (!current || !device?.maintenance) return '';
  const same = current.by === seen?.by && current.reason === seen.reason && current.until === seen.until;
  const reason = current.reason ? `: “${current.reason}”` : '';
  return same ? '' : `${current.by} has started maintenance${reason}, ${untilOf(device.maintenance, client.now())}.`;
}
