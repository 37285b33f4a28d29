// Tells devices apart that have the same name.

/** @typedef {{id: string, name?: string, group?: string, site?: string}} Named */

/**
 * Gives a function that names one of the devices. Where another of its site has that name too, the group is added,
 * and the id if the group does not settle it: "Receipts (Bar)", "Receipts (Bar, p2)".
 * @param {Named[]} devices @returns {(device: Named) => string}
 */
export function distinctNamer(devices) {
  /** @type {Map<string, Named[]>} */
  const byName = new Map();
  for (const device of devices) {
    const key = nameKey(device);
    if (!byName.has(key)) byName.set(key, []);
    byName.get(key)?.push(device);
  }
  return (device) => {
    const namesakes = (byName.get(nameKey(device)) ?? []).filter(({ id }) => id !== device.id);
    if (namesakes.length === 0) return plainName(device);
    const groupIsEnough = device.group && !namesakes.some(({ group }) => comparable(group) === comparable(device.group));
    const details = groupIsEnough ? [device.group] : [device.group, localId(device)];
    return `${plainName(device)} (${details.filter(Boolean).join(', ')})`;
  };
}

/** A hub's ids start with the site. @param {Named} device */
const localId = ({ id, site }) => (site && id.startsWith(`${site}:`) ? id.slice(site.length + 1) : id);

/** @param {Named} device */
const plainName = (device) => device.name || localId(device);

/** @param {Named} device */
const nameKey = (device) => `${device.site}\n${comparable(plainName(device))}`;

/** Across a room, case and spacing tell nothing apart. */
const comparable = (text = '') => text.trim().replace(/\s+/g, ' ').toLowerCase();
