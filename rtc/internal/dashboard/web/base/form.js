// The one way to build a form. A mistake is shown at its field, and any other failure above the button.

import { messageOf } from '../logic/replies.js';
import { idOf, make, onPress, setAttribute, showText } from './dom.js';

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [value] What it holds at first.
 * @property {[value: string, label: string][]} [options] With these it is a select.
 * @property {string} [required] What to say if it is left blank.
 * @property {(value: string) => string | undefined} [check] Gives the mistake, if there is one.
 * @property {Record<string, string | number>} [attributes] Such as `type`, `placeholder` and `maxlength`.
 */

/** Thrown by `onSubmit` for a mistake in one field. */
export class FieldError extends Error {
  /** @param {string} field its name @param {string} message */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

export class Form {
  #fields;
  #error = make('p', { class: 'error gone', role: 'alert' });

  /**
   * @param {object} options
   * @param {Field[]} options.fields
   * @param {string} options.submit The button's label.
   * @param {(values: Record<string, string>) => unknown} options.onSubmit Runs once every field is right. What it throws is shown.
   * @param {Node[]} [options.intro] Stands before the fields.
   */
  constructor({ fields, submit, onSubmit, intro = [] }) {
    this.#fields = fields.map((field) => new FormField(field));
    // Enter in a field clicks this button too.
    this.button = make('button', 'primary', submit);
    onPress(this.button, () => this.#submit(onSubmit));
    this.element = make('form', { novalidate: '' }, ...intro, ...this.#fields.map(({ element }) => element), this.#error, this.button);
  }

  /** By name, without space around them. */
  get values() { return Object.fromEntries(this.#fields.map((field) => [field.name, field.value])); }

  /** A field's input or select. @param {string} name */
  control(name) {
    const field = this.#fields.find((candidate) => candidate.name === name);
    if (!field) throw new Error(`the form has no field ${name}`);
    return field.control;
  }

  /** @param {unknown} error a FieldError, any other error, or a text */
  showError(error) {
    const field = error instanceof FieldError && this.#fields.find(({ name }) => name === error.field);
    if (!field) return showText(this.#error, messageOf(error));
    field.showMistake(messageOf(error));
    field.control.focus();
  }

  /** @param {(values: Record<string, string>) => unknown} onSubmit */
  async #submit(onSubmit) {
    showText(this.#error, '');
    for (const field of this.#fields) field.showMistake(field.mistake);
    const wrong = this.#fields.find((field) => field.mistake);
    if (wrong) return wrong.control.focus();
    try {
      await onSubmit(this.values);
    } catch (error) {
      this.showError(error);
    }
  }
}

class FormField {
  #field;
  #message = make('p', { class: 'error gone', role: 'alert' });

  /** @param {Field} field */
  constructor(field) {
    const { name, label, options, required, value } = field;
    const attributes = { name, 'aria-describedby': idOf(this.#message), ...field.attributes };
    this.#field = field;
    this.name = name;
    this.control = options
      ? make('select', attributes, ...options.map(([choice, text]) => make('option', { value: choice }, text)))
      : make('input', { autocomplete: 'off', ...attributes });
    this.control.required = Boolean(required);
    if (value !== undefined) this.control.value = value;
    this.control.addEventListener('input', () => this.showMistake(''));
    this.element = make('div', 'field', make('label', '', label, this.control), this.#message);
  }

  get value() { return this.control.value.trim(); }

  /** Empty if there is none. */
  get mistake() {
    if (!this.value) return this.#field.required ?? '';
    return this.#field.check?.(this.value) || this.control.validationMessage;
  }

  /** @param {string} text empty for none */
  showMistake(text) {
    showText(this.#message, text);
    setAttribute(this.control, 'aria-invalid', text !== '');
  }
}
