// Tells devices apart that have the same name.

/** @typedef {{id: string, name?: string, group?: string, site?: string}} Named */

/**
 * Gives a function that names one of the devices. Where another of its site has that name too, the group is added,
 * and the id if the group does not settle it: "Receipts (Bar)", "Receipts (Bar, p2)".
 * @param {Named[]} devices @returns {(device: Named) => string}
 */
export function distinctNamer(devices) {
  const withName = countBy(devices, nameKey);
  const withNameAndGroup = countBy(devices, nameAndGroupKey);
  return (device) => {
    if (withName(device) < 2) return plainName(device);
    const groupIsEnough = device.group && withNameAndGroup(device) < 2;
    const details = groupIsEnough ? [device.group] : [device.group, localId(device)];
    return `${plainName(device)} (${details.filter(Boolean).join(', ')})`;
  };
}

/** A hub's ids start with the site. @param {Named} device */
const localId = ({ id, site }) => (site && id.startsWith(`${site}:`) ? id.slice(site.length + 1) : id);

/** @param {Named} device */
const plainName = (device) => device.name || localId(device);

/** @param {Named} device */
const nameKey = (device) => `${device.site}\n${plainName(device).trim().toLowerCase()}`;

/** @param {Named} device */
const nameAndGroupKey = (device) => `${nameKey(device)}\n${device.group?.trim().toLowerCase()}`;

/** @param {Named[]} devices @param {(device: Named) => string} keyOf @returns {(device: Named) => number} how many share its key */
function countBy(devices, keyOf) {
  const counts = new Map();
  for (const key of devices.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (device) => counts.get(keyOf(device)) ?? 0;
}
