// Maintenance for a whole site, and the actions that start and end it.

import { moment } from './time.js';

/** @import { Client, Result, SiteMaintenance, TradeRow } from '../client/siterelay.d.ts' */
/** @import { Context } from './commands.js' */

export const SITE_MAINTENANCE_KEY = 'site maintenance';

/** Every device carries it, so one is asked. A site that is off cannot say that it has ended. @param {Client} client @returns {SiteMaintenance | undefined} */
export function siteMaintenanceOf(client) {
  for (const { type, data } of client.entities.values()) {
    if (type === 'device.status') return data.site_maintenance?.until > client.now() ? data.site_maintenance : undefined;
  }
  return undefined;
}

/** @param {SiteMaintenance} maintenance */
export const startedBy = ({ by, reason }) => `Started by ${by}${reason ? `: “${reason}”` : '.'}`;

/** On a hub, whether a verdict's site is in maintenance. @param {Client} client @returns {(row: TradeRow) => boolean} */
export const plannedAt = (client) => ({ site }) => Boolean(client.entities.get(`site/${site}`)?.data.site_maintenance);

/** Describes the one in force, unless it is the one that the operator saw. @param {Client} client @param {SiteMaintenance | undefined} seen */
export function otherSiteMaintenance(client, seen) {
  const current = siteMaintenanceOf(client);
  if (!current || (current.by === seen?.by && current.reason === seen.reason)) return '';
  const reason = current.reason ? `: “${current.reason}”` : '';
  return `${current.by} has put the site in maintenance${reason}, until ${moment(current.until, client.now())}.`;
}

/** @param {Context} context @param {{reason: string, ms: number}} request @returns {Promise<Result>} */
export function startSiteMaintenance({ client, actions }, { reason, ms }) {
  const seen = siteMaintenanceOf(client);
  return new Promise((onResult) => {
    actions.add({
      label: 'Start maintenance for the whole site',
      key: SITE_MAINTENANCE_KEY,
      command: 'site_maintenance.start',
      args: () => ({ reason, duration_ms: ms, if_maintenance: seen ?? {} }),
      obstacle: () => otherSiteMaintenance(client, seen),
      onResult,
    });
  });
}

/** @param {Context} context */
export function endSiteMaintenance({ client, actions }) {
  const seen = siteMaintenanceOf(client);
  actions.add({
    label: 'End maintenance for the whole site',
    key: SITE_MAINTENANCE_KEY,
    command: 'site_maintenance.end',
    args: () => ({ if_maintenance: seen ?? {} }),
    obstacle: () => otherSiteMaintenance(client, seen),
  });
}
