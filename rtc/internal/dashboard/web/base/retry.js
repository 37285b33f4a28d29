// Loads the page again if one of its files is lost, as when a display boots while its network is still coming up.
// The page would otherwise stay blank for good. This is no module, so that it runs first and needs no other file.

addEventListener('error', async ({ target }) => {
  if (!(target instanceof Element && target.matches('script[src], link[href^="style/"]'))) return;
  // A reload while the gateway is away would leave the browser's error page.
  for (let back = false; !back;) {
    await new Promise((resolve) => { setTimeout(resolve, 2000); });
    back = await fetch(location.pathname).then(({ ok }) => ok, () => false);
  }
  location.reload();
}, { capture: true });
