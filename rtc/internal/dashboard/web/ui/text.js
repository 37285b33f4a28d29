// Keeps other people's text from acting on the text around it. No DOM.

const BIDI_CONTROLS = /\p{Bidi_Control}/gu;
const OTHER_CONTROLS = /(?![\t\n])[\p{Cc}\p{Zl}\p{Zp}]/gu;

/** One U+202E in a name would otherwise turn the rest of its sentence backwards. @param {string} text */
export const inert = (text) => text.replace(BIDI_CONTROLS, '').replace(OTHER_CONTROLS, ' ');
