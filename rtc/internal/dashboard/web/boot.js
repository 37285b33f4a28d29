// Keeps a page from staying blank when its modules cannot run. It comes first and needs no other file.
// It is written in the JavaScript of 2009, so that the browsers it turns away can parse it.
/* eslint no-var: off */

(function () {
  // client/support.js tells an embedding page the same.
  var TOO_OLD = 'This browser is too old for siterelay. It takes Safari 16 (iOS or iPadOS 16), Chrome 105, Firefox 110 or later.';
  var RETRY_MS = 2000;
  var SLOW_RETRY_MS = 60000;

  /** Container queries came last. The rest catch a browser that is older in other ways. */
  function isSupported() {
    try {
      var needed = [AbortSignal.timeout, Object.hasOwn, [].at, ''.replaceAll, Intl.ListFormat, HTMLDialogElement, customElements.define];
      return needed.every(Boolean) && CSS.supports('container-type', 'size');
    } catch (_missing) { // eslint-disable-line no-unused-vars
      return false;
    }
  }

  function sayTooOld() {
    if (document.readyState === 'loading') return document.addEventListener('DOMContentLoaded', sayTooOld);
    if (document.querySelector('.too-old-message')) return;
    var message = document.createElement('p');
    message.className = 'too-old-message';
    message.setAttribute('role', 'alert');
    message.textContent = TOO_OLD;
    document.documentElement.className = 'too-old';
    document.body.appendChild(message);
  }

  /** A reload while the gateway is away would leave the browser's error page for good. @param {number} delay */
  function reloadOnceReachable(delay) {
    var request = new XMLHttpRequest();
    request.open('HEAD', location.pathname);
    request.timeout = SLOW_RETRY_MS;
    request.onloadend = function () {
      if (request.status === 200) location.reload();
      else reloadOnceReachable(delay);
    };
    setTimeout(function () { request.send(); }, delay);
  }

  /** @param {ErrorEvent} event */
  function onError(event) {
    var tag = event.target instanceof Element ? event.target.tagName : '';
    var isIcon = tag === 'LINK' && /** @type {HTMLLinkElement} */ (event.target).rel !== 'stylesheet';
    // As when a display boots while its network is still coming up.
    if ((tag === 'SCRIPT' || tag === 'LINK') && !isIcon) reloadOnceReachable(RETRY_MS);

    var fromOurFile = String(event.filename).indexOf(location.origin) === 0;
    if (fromOurFile && document.readyState !== 'complete' && /SyntaxError/.test(event.message)) {
      sayTooOld();
      // Modules of two releases, loaded across an upgrade, fail in the same way.
      reloadOnceReachable(SLOW_RETRY_MS);
    }
  }

  if (isSupported()) addEventListener('error', onError, true);
  else sayTooOld();
})();
