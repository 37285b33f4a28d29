// The place where a file is chosen or dropped, and what every upload of a sheet has.

import { make, setText } from '../base/dom.js';

const MAX_SHEET_MIB = 16;
export const SHEET_TIMEOUT_MS = 180000;

/** @type {[string, string][]} */
const ENCODINGS = [
  ['', 'UTF-8 (the usual)'], ['windows-1252', 'Western European'], ['windows-1250', 'Central European'], ['windows-1257', 'Baltic'],
  ['windows-1251', 'Cyrillic'], ['windows-1253', 'Greek'], ['windows-1254', 'Turkish'], ['windows-1255', 'Hebrew'], ['windows-1256', 'Arabic'],
  ['windows-874', 'Thai'], ['shift_jis', 'Japanese'], ['gbk', 'Chinese, simplified'], ['big5', 'Chinese, traditional'], ['euc-kr', 'Korean'],
];

export const ENCODING = { name: 'encoding', label: 'Text of a CSV file', options: ENCODINGS, hint: 'Change this only if letters come out wrong.' };

export class FilePicker {
  /** Of the file that was last shown as chosen. */
  name = '';
  #title;
  #hint;

  /** @param {{title: string, hint: string, accept: string}} options @param {(file: File) => Promise<unknown>} take */
  constructor({ title, hint, accept }, take) {
    const input = make('input', { type: 'file', accept });
    input.addEventListener('change', async () => {
      if (input.files?.[0]) await take(input.files[0]);
      // Otherwise choosing the same file again, after mending it, would do nothing.
      input.value = '';
    });
    this.#title = make('strong', '', title);
    this.#hint = make('span', 'quiet', hint);
    this.element = make('label', 'drop', input, this.#title, this.#hint);
  }

  /** @param {File} file */
  showChosen({ name }) {
    this.name = name;
    setText(this.#title, name);
    setText(this.#hint, 'Choose another file');
  }
}

/** @param {string} hint @param {(file: File) => Promise<unknown>} take */
export const sheetPicker = (hint, take) => new FilePicker({ title: 'Choose an Excel or CSV file', hint, accept: '.xlsx,.csv,.tsv,.txt' }, take);

/** @param {File} file @param {string} things what it lists */
export async function copyOfSheet(file, things) {
  if (file.size > MAX_SHEET_MIB * 2 ** 20) throw new Error(`This file is larger than ${MAX_SHEET_MIB} MB. Save the list of ${things} in a file of its own.`);
  return new Blob([await file.arrayBuffer()]);
}
