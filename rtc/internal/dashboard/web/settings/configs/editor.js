// Sends a config file, new or changed, and shows beforehand which shops it is for.

import { make, setText, showText } from '../../base/dom.js';
import { FormField } from '../../base/field.js';
import { FieldError, FieldErrors, Form } from '../../base/form.js';
import { toast } from '../../base/toast.js';
import { sitesOf } from '../../logic/devices.js';
import { dated } from '../../logic/people.js';
import { messageOf } from '../../logic/replies.js';
import { FilePicker } from '../file-picker.js';
import { confirmStep, missing, settingsLink } from '../parts.js';
import { isConflict, RequestError } from '../request.js';
import { Section } from '../section.js';
import { readFile } from './file.js';
import { checkPatterns, patternsIn } from './patterns.js';
import { audienceOf, mistakesIn, pathOf, reachOf, textOf } from './words.js';

/** @import { Detail } from './words.js' */

const PLAIN = { autocapitalize: 'off', autocorrect: 'off', spellcheck: 'false' };
const EXAMPLE = '[hours]\nweekdays = "9am-6pm"\nsaturday = "9am-4pm"';
const SEND_TIMEOUT_MS = 60000;
const REACH_DELAY_MS = 500;

export class ConfigEditor extends Section {
  heading = this.item ? `Change ${this.item}` : 'Send a file';
  needsManage = false;
  /** @type {Detail | null} What the form was filled from. */ #opened = null;
  /** @type {{name: string, revision: string | null} | undefined} The hub's version, which the admin is asked about. */ #theirs;
  /** The text as it was opened or uploaded, to tell whether any was typed. */ #given = '';
  #picker = new FilePicker({ title: 'Choose a TOML file', hint: 'Or paste its text below.', accept: '.toml,.txt' }, (file) => this.#take(file));
  #replace = new FormField({ name: 'replace', type: 'checkbox', label: 'Send mine in its place' });
  #summary = make('p', { class: 'reach', role: 'status' });
  #names = make('p', { 'class': 'quiet matched', 'tabindex': 0, 'role': 'group', 'aria-label': 'The shops that match' });
  #trial = make('p', { class: 'reach', role: 'status' });
  #form = new Form({
    intro: [this.#picker.element],
    fields: [],
    submit: 'Send',
    actions: [settingsLink(this.app, this.item ? { section: 'config', item: this.item } : { section: 'configs' }, 'button', 'Cancel')],
    onSubmit: (values) => this.#send(values),
  });

  read() { return readFile(this, this.item); }

  /** @param {Detail | null} file */
  draw(file) {
    if (this.item && !file) return [missing(this.app, 'file', 'configs')];
    const isHidden = file?.text === null;
    this.#opened = file;
    this.#form.setFields([
      { name: 'text', type: 'textarea', label: 'Its text', value: file?.text ?? '', required: isHidden ? undefined : 'Choose a file, or paste its text.',
        hint: isHidden ? 'It holds a password or key, so the hub does not show it. Leave this empty to keep it, or give the whole text anew.' : '',
        attributes: { ...PLAIN, rows: 12, wrap: 'off', placeholder: file ? '' : EXAMPLE } },
      ...file ? [] : [{ name: 'name', label: 'Its name', required: 'Give it a name, such as hours.toml.', check: checkFileName, attributes: { ...PLAIN, placeholder: 'hours.toml' } }],
      { name: 'sites', label: 'For which shops', value: file?.sites.join(', '), required: checkPatterns(''), check: checkPatterns,
        hint: 'Names or patterns, such as north-*, with commas between. * is every shop. Shops that join later count too.', attributes: PLAIN },
      make('div', 'steps', this.#summary, this.#names),
      // A file that is mended during its trial must not go to every shop unasked. By number, the hub picks the same shops again.
      { name: 'first', label: 'Try it on a few first (optional)', value: file?.first.length ? String(file.first.length) : '',
        hint: 'A number of shops, or their names. Empty sends it to all at once.', attributes: PLAIN },
      this.#trial,
      this.#replace,
    ]);
    this.#given = this.#text.value;
    this.#replace.element.hidden = true;
    this.#form.markSaved();
    this.guard(() => this.#form.isChanged);
    for (const name of ['sites', 'first']) this.listen(this.#form.control(name), 'input', () => this.#showReach());
    // Enter here would send the file to every shop, before the admin has seen which, or come to the trial.
    for (const [name, next] of [...file ? [] : [['name', 'sites']], ['sites', 'first']]) {
      this.listen(this.#form.control(name), 'keydown', (event) => {
        if (event.key !== 'Enter') return;
        event.preventDefault();
        this.#form.control(next).focus();
      });
    }
    const showReachSoon = this.delayed(REACH_DELAY_MS, () => this.#showReach());
    this.onRemove(this.app.server.on('change', ({ changes }) => changes.some(({ entity }) => entity.startsWith('site/')) && showReachSoon()));
    this.#showReach();
    return [this.#form.element];
  }

  get #text() { return this.#form.control('text'); }

  #showReach() {
    const { sites, first } = this.#form.values;
    const { matched, summary, trial, verb } = reachOf(sitesOf(this.app.server), sites, first);
    showText(this.#summary, summary);
    showText(this.#names, matched.join(', '));
    showText(this.#trial, trial);
    setText(this.#form.button, verb);
  }

  /** @param {File} file */
  async #take(file) {
    const text = await textOf(file).catch((error) => this.#form.showError(new FieldError('text', messageOf(error))));
    if (text === undefined) return;
    const fill = () => {
      const name = this.#opened ? undefined : this.#form.control('name');
      if (name && [this.#picker.name, ''].includes(name.value)) name.value = file.name;
      this.#picker.showChosen(file);
      this.#text.value = text;
      this.#given = this.#text.value;
      for (const control of [name, this.#text]) control?.dispatchEvent(new Event('input'));
    };
    if (this.#text.value === this.#given || !this.#text.value.trim()) return fill();
    confirmStep(this, { title: 'Replace what you typed?', text: `The text of ${file.name} will take its place.`, verb: 'Replace', action: fill });
  }

  /** @param {Record<string, string>} values */
  async #send({ name = this.item, text, sites, first, replace }) {
    // Untrimmed, so that a mistake's line number is that in the field.
    const body = { text: text ? this.#text.value : undefined, sites: patternsIn(sites), first };
    const { revision = null } = (replace && this.#theirs?.name === name ? this.#theirs : this.#opened) ?? {};
    try {
      await this.request('PUT', pathOf(name), { body, revision, timeoutMs: SEND_TIMEOUT_MS });
    } catch (error) {
      throw isConflict(error) ? await this.#conflict(name) : placed(error, name);
    }
    this.guard(() => false);
    toast(`${name} is stored on the hub.`);
    if (this.isConnected) this.app.router.goTo('settings', { section: 'config', item: name });
  }

  /** @param {string} name */
  async #conflict(name) {
    const present = await readFile(this, name);
    this.#theirs = { name, revision: present?.revision ?? null };
    this.#replace.setValue('');
    this.#replace.element.hidden = false;
    if (!present) return new FieldError('replace', `Not sent: ${name} has been withdrawn meanwhile.`);
    const what = this.#opened ? `${name} has changed since you opened it` : `the hub already has a file ${name}`;
    return new FieldError('replace', `Not sent: ${what}. ${present.by} last changed it at ${dated(present.updated, this.app.server.now())}. It is for: ${audienceOf(present.sites)}.`);
  }
}

customElements.define('config-editor', ConfigEditor);

/** These could not stand in the request's path. The hub checks the rest. @param {string} name */
const checkFileName = (name) => (/^\.|[/\\]/.test(name) ? 'A file’s name has no slash, and no dot in front.' : undefined);

/** Puts what is wrong with the text at its field. @param {unknown} error @param {string} name */
function placed(error, name) {
  if (error instanceof RequestError && error.status === 413) return new FieldError('text', error.message);
  if (!(error instanceof FieldErrors) || error.mistakes.some(({ key }) => key !== 'text')) return error;
  return new FieldError('text', mistakesIn(error.mistakes.map(({ message }) => message), name));
}
