// Takes a spreadsheet of devices: the file is chosen, its changes are shown (preview.js), and then exactly those are made.

import { button, errorLine, make, showText } from '../../base/dom.js';
import { Form } from '../../base/form.js';
import { saveFile } from '../../base/save-file.js';
import { messageOf } from '../../logic/replies.js';
import { count } from '../../logic/text.js';
import { copyOfSheet, ENCODING, SHEET_TIMEOUT_MS, sheetPicker } from '../file-picker.js';
import { attempt, failed, notice, part } from '../parts.js';
import { Previews } from '../previews.js';
import { isConflict, RequestError } from '../request.js';
import { Section } from '../section.js';
import { changesIn, drawPreview } from './preview.js';

/** @import { Preview } from './preview.js' */

const PATH = '/v1/config/sheet';

export class SheetSection extends Section {
  heading = 'Upload a sheet';
  lead = 'Add or change many devices at once. You see every change before it is made.';

  /** A copy, so that what is applied is what was previewed, even if the file is saved again. @type {Blob | undefined} */
  #content;
  #isPending = false;
  #previews = new Previews(this);
  #picker = sheetPicker('One row for each device, with columns such as name, stall, model and IP address.', (file) => this.#take(file));
  #form = new Form({
    fields: [{
      more: 'More',
      fields: [
        { name: 'remove', type: 'checkbox', label: 'Remove devices that are not in the sheet' },
        { name: 'sheet', label: 'Only these tabs of the workbook', hint: 'Their names, with / between them. Empty for every visible tab that lists devices.' },
        ENCODING,
      ],
    }],
    submit: 'Preview',
    onSubmit: () => this.#preview(),
  });

  read() { return this.request('GET', '/v1/config/devices'); }

  /** @param {{devices: unknown[]}} reply */
  draw({ devices }) {
    this.guard(() => this.#isPending);
    if (!this.site.manage) return [this.#download(devices.length)];
    // Every choice previews by itself. The button stays, unseen, for Enter in a field.
    this.#form.button.hidden = true;
    this.#form.element.onchange = ({ target }) => target instanceof Element && !target.matches('[type=file]') && this.#preview();
    this.#form.element.prepend(this.#picker.element);
    return [this.#form.element, this.#previews.element, this.#download(devices.length)];
  }

  /** @param {File} file */
  async #take(file) {
    this.#content = undefined;
    this.#show();
    // Another file's encoding would garble this one's names unasked.
    this.#form.control('encoding').value = '';
    if (file.name !== this.#picker.name) this.#form.control('sheet').value = '';
    this.#picker.showChosen(file);
    await this.#form.attempt(async () => {
      this.#content = await copyOfSheet(file, 'devices');
    });
    await this.#preview();
  }

  /** @param {...(Node | string)} content */
  #show(...content) {
    this.#isPending = false;
    this.#previews.show(...content);
  }

  get #query() {
    const { remove, sheet, encoding } = this.#form.values;
    const tabs = sheet.split('/').map((name) => ['sheet', name.trim()]);
    return new URLSearchParams([['remove', remove], ['encoding', encoding], ...tabs].filter(([, value]) => value));
  }

  /** @param {Node} [remark] Stands above it. */
  #preview(remark) {
    const body = this.#content;
    if (!body) return this.#previews.settled;
    const query = this.#query;
    this.#isPending = false;
    return this.#previews.start((isLatest) => this.#form.attempt(async () => {
      try {
        const preview = await this.request('POST', `${PATH}?${query}`, { body, signal: this.signal, timeoutMs: SHEET_TIMEOUT_MS });
        if (!isLatest()) return;
        this.#show(remark ?? '', ...drawPreview(preview, this.#applyButtons(preview, query, body)));
        this.#isPending = changesIn(preview) > 0;
        if (remark) /** @type {HTMLElement} */ (remark).focus();
      } catch (error) {
        if (!isLatest()) return;
        const mayPass = error instanceof RequestError && (error.status === 0 || error.status >= 429);
        this.#show(mayPass ? failed(error, () => this.#preview()) : '');
        if (!mayPass) throw error;
      }
    }));
  }

  /** @param {Preview} preview @param {URLSearchParams} query @param {Blob} body */
  #applyButtons(preview, query, body) {
    const changes = changesIn(preview);
    if (changes === 0) return '';
    const error = errorLine();
    const apply = button('primary apply', `Make ${count(changes, 'change')}`, async () => {
      showText(error, '');
      try {
        await this.request('POST', `${PATH}?${query}&apply=${encodeURIComponent(preview.revision)}`, { body, timeoutMs: SHEET_TIMEOUT_MS });
        this.finish(`Made ${count(changes, 'change')}.`, 'devices');
      } catch (failure) {
        if (isConflict(failure)) return this.#preview(changedMeanwhile());
        const doubt = failure instanceof RequestError && failure.status === 0 ? ' The changes may not have been made. It is safe to try again.' : '';
        showText(error, messageOf(failure) + doubt);
      }
    });
    return make('div', 'applying', error, make('div', 'buttons', apply));
  }

  /** @param {number} devices */
  #download(devices) {
    const error = errorLine();
    const save = (/** @type {string} */ format, /** @type {string} */ label) => button(format, label, () => attempt(error, async () => {
      const content = await this.request('GET', `${PATH}?format=${format}`, { blob: true, timeoutMs: SHEET_TIMEOUT_MS });
      saveFile({ content, name: `devices.${format}` });
    }));
    const about = devices > 0
      ? 'A sheet to edit and upload again. Passwords and keys are left out, and stay as they are.'
      : 'An empty sheet with the headings, to fill in and upload.';
    return make('div', 'card download', part(devices > 0 ? 'Download your devices' : 'No sheet yet?', about),
      error, make('div', 'buttons', save('xlsx', 'Download for Excel'), save('csv', 'Download CSV')));
  }
}

customElements.define('sheet-section', SheetSection);

function changedMeanwhile() {
  const element = notice('warning', make('p', { role: 'alert' }, make('strong', '', 'Nothing was changed. '),
    'The settings have changed since the preview. Here is what the sheet would do now.'));
  element.tabIndex = -1;
  return element;
}
