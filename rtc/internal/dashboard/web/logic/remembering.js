// Keeps what was worked out from a device, or from a part of the census. Neither ever changes: another takes its place.

/**
 * @template {object} Key
 * @template Value
 * @param {(key: Key) => Value} compute @returns {(key: Key) => Value}
 */
export function remembering(compute) {
  /** @type {WeakMap<Key, Value>} */
  const known = new WeakMap();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      value = compute(key);
      known.set(key, value);
    }
    return value;
  };
}
