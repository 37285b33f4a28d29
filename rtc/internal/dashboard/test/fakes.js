// What the tests of the page's logic share.

/** A client whose status, entities and results the test gives. `sent` holds its commands, each with an `answer` function. */
export function fakeClient(actor = 'ana') {
  const listeners = [];
  return {
    status: 'live',
    welcome: { actor, role: 'admin' },
    entities: new Map(),
    unconfirmed: new Set(),
    sent: [],
    now: () => 0,
    on: (_, listener) => listeners.push(listener),
    setStatus(status) {
      this.status = status;
      for (const listener of listeners) listener(status);
    },
    setDevice(data) { this.entities.set(`device/${data.id}`, { type: 'device.status', data }); },
    command(name, args, { signal }) {
      return new Promise((resolve) => {
        // Awaiting an answer lets the queue take it in.
        const answer = async (result) => resolve(result);
        this.sent.push({ name, args, signal, answer });
      });
    },
  };
}

export const OK = { ok: true };
export const refused = (code, message = code) => ({ ok: false, error: { code, message } });

/** Gives a function that picks whole numbers below its argument, the same ones for the same seed. */
export function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}
