// Mounts and removes every view of the table, and names whatever one leaves behind.
// The views get an App of their own over a real client, and a real outlet mounts them.

/** Resolves with one line for each thing that was left. */
globalThis.findLeaks = async (token) => {
  const [{ App }, { Outlet }, { connect }, { VIEWS }] = await Promise.all(
    ['base/app.js', 'base/outlet.js', 'client/siterelay.js', 'views/table.js'].map((path) => import(`/${path}`)));
  const client = connect({ token });
  await new Promise((resolve) => { client.on('status', (status) => status === 'live' && resolve()); });
  const app = new App({ server: client, remote: null, client });
  const started = recordStarts(app);
  const elements = () => document.querySelectorAll('*').length;
  const leaks = [];
  for (const route of VIEWS) {
    app.router.set({ device: 'a' });
    const elementsBefore = elements();
    // All of this runs in one task, so nothing but the view can have started anything.
    started.clear();
    const outlet = new Outlet(app, route.slot, [{ ...route, name: '', when: undefined }]);
    document.body.append(outlet);
    if (elements() < elementsBefore + 3) leaks.push(`${route.view.name} was not mounted`);
    outlet.remove();
    if (elements() !== elementsBefore) leaks.push(`${route.view.name}: elements`);
    for (const { what, signal } of started) {
      if (!signal?.aborted) leaks.push(`${route.view.name}: ${what}`);
    }
  }
  client.close();
  return leaks;
};

/** Gives the set of listeners, timers, subscriptions and requests that have been started and not stopped. */
function recordStarts(app) {
  const started = new Set();
  const wrap = (owner, name, around) => {
    const real = owner[name];
    owner[name] = (...args) => around(real.apply(owner, args), ...args);
  };
  const stopWhere = (matches) => started.forEach((entry) => matches(entry) && started.delete(entry));

  for (const target of [window, document, document.body]) {
    wrap(target, 'addEventListener', (_, type, listener, options) => started.add({ what: `${type} listener`, listener, signal: options?.signal }));
    wrap(target, 'removeEventListener', (_, __, listener) => stopWhere((entry) => entry.listener === listener));
  }
  for (const kind of ['Timeout', 'Interval']) {
    wrap(window, `set${kind}`, (timer) => {
      started.add({ what: kind, timer });
      return timer;
    });
    wrap(window, `clear${kind}`, (_, timer) => stopWhere((entry) => timer !== undefined && entry.timer === timer));
  }
  for (const [owner, name] of [[app.client, 'on'], [app.router, 'onChange'], [app, 'onPaint']]) {
    wrap(owner, name, (stop) => {
      const entry = { what: `${name} subscription` };
      started.add(entry);
      return () => {
        started.delete(entry);
        stop();
      };
    });
  }
  wrap(app.client, 'fetch', (reply, path, init) => {
    started.add({ what: `request for ${path}`, signal: init?.signal });
    return reply;
  });
  return started;
}
