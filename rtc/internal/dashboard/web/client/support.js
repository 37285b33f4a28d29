// What this browser can do.

/** boot.js tells the dashboard's users the same. */
export const TOO_OLD = 'This browser is too old. It takes Safari 16 (iOS or iPadOS 16), Chrome 105, Firefox 110 or later.';

/** Of all that the client needs, browsers got this last. */
export const isSupported = () => typeof globalThis.AbortSignal?.timeout === 'function';

/** Safari before 16.4 has no DecompressionStream, and some browsers have one that lacks this format. */
export function canInflate() {
  try {
    new DecompressionStream('deflate-raw');
    return true;
  } catch {
    return false;
  }
}
