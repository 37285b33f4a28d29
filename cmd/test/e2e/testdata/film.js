// Records all that the page shows, paint by paint, so that a test can say what was never shown.

globalThis.film = [];

new MutationObserver(() => {
  const { body, title } = document;
  if (!body) return;
  const frame = {
    title,
    live: body.dataset.status === 'live',
    text: body.textContent,
    headline: document.querySelector('.headline')?.textContent ?? '',
    news: document.querySelector('.news')?.textContent ?? '',
    order: [...document.querySelectorAll('.row')].map(({ dataset }) => dataset.device ?? dataset.site).join(' '),
    green: [...document.querySelectorAll('.row[data-standing=online], .all-well[data-standing=online]:not(:empty)')]
      .map(({ dataset }) => dataset.device ?? dataset.site ?? 'all'),
  };
  globalThis.film.push(frame);
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
