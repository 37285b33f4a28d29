// A form's field for what someone may see: everything, or the stalls that are ticked or typed.

import { make, showText } from '../base/dom.js';
import { FormField } from '../base/field.js';
import { patternOf } from '../logic/people.js';

export class StallPicker {
  name = 'groups';
  #reach;
  /** @type {Map<string, HTMLInputElement>} By pattern. */ #ticks = new Map();
  #list = make('div', { 'class': 'stall-list', 'role': 'group', 'aria-label': 'Stalls' });
  #typed = new FormField({
    name: 'patterns',
    type: 'textarea',
    label: 'Names or patterns, one a line',
    hint: 'Deli* stands for every stall that begins with Deli, also later ones.',
    attributes: { rows: 2, spellcheck: 'false', autocapitalize: 'off' },
  });

  #more = make('details', 'more', make('summary', '', 'Other stalls'), this.#typed.element);
  #message = make('p', { class: 'error gone', role: 'alert' });
  #choice = make('div', 'stall-choice', this.#list, this.#more, this.#message);
  #touched = false;
  #initial;

  /** @param {{label: string, everything: string, groups?: string[]}} options `groups` are those that they have now. */
  constructor({ label, everything, groups }) {
    this.#initial = groups ?? [];
    this.#reach = new FormField({ name: 'reach', label, value: groups ? 'some' : 'all', options: [['all', everything], ['some', 'Only some stalls']] });
    this.element = make('div', 'stall-picker', this.#reach.element, this.#choice);
    this.element.addEventListener('input', () => {
      // An empty list has nothing that could move, and must still be filled.
      this.#touched ||= this.#ticks.size > 0 || this.#typed.value !== this.#initial.join('\n');
      this.#choice.hidden = this.#reach.value === 'all';
      this.showMistake('');
    });
    this.#choice.hidden = !groups;
    this.#show([], this.#initial);
  }

  /** What to send, or null for no limit. */
  get groups() { return this.#reach.value === 'all' ? null : this.#chosen; }

  get control() { return this.#ticks.values().next().value ?? this.#typed.control; }

  /** Only tells the form that something changed. Send `groups`. */
  get value() { return JSON.stringify(this.groups?.map((group) => group.toLowerCase()).sort() ?? null); }

  get mistake() { return this.groups?.length === 0 ? 'Choose at least one stall.' : ''; }

  /** @param {string} text */
  showMistake(text) { showText(this.#message, text); }

  /** The groups that exist may come after the form does. Nothing moves once the admin has begun. @param {string[]} names */
  offer(names) {
    const same = names.length === this.#ticks.size && names.every((name) => this.#ticks.has(patternOf(name)));
    if (!same && !this.#touched) this.#show(names, this.#initial);
  }

  get #chosen() {
    const ticked = [...this.#ticks].filter(([, tick]) => tick.checked).map(([pattern]) => pattern);
    const typed = this.#typed.value.split('\n').map((line) => line.trim()).filter(Boolean);
    return [...new Set([...ticked, ...typed])];
  }

  /** @param {string[]} names @param {string[]} chosen */
  #show(names, chosen) {
    const unticked = new Map(chosen.map((pattern) => [pattern.toLowerCase(), pattern]));
    this.#ticks.clear();
    this.#list.replaceChildren(...names.map((name) => {
      const tick = make('input', { type: 'checkbox' });
      tick.checked = unticked.delete(patternOf(name).toLowerCase());
      this.#ticks.set(patternOf(name), tick);
      return make('label', 'tick', tick, name);
    }));
    this.#typed.setValue([...unticked.values()].join('\n'));
    this.#more.open = unticked.size > 0 || names.length === 0;
  }
}
