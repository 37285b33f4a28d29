// One line of the list: a device, or on a hub a site. It is no View, because a list's children must be `li` elements.

import { make, onPress, setAttribute, setChildren, setText, show, showText } from '../base/dom.js';
import { icon, setIcon } from '../base/icons.js';

/**
 * @typedef {object} Content What a row says. Any text may be left out.
 * @property {import('../logic/devices.js').Standing} standing
 * @property {string} [name] Left out, the name and place stay as they were.
 * @property {string} [place]
 * @property {import('../logic/detail-search.js').Match} [match] Why a search found it. It stands in for the place.
 * @property {string} what
 * @property {string} [advice]
 * @property {string} [state]
 * @property {string} [age]
 * @property {string} [people]
 * @property {string} [hint]
 * @property {string} [notice] A site's gateway's own trouble.
 * @property {string} [setup] What a site waits for, or is too old for.
 * @property {string} [config] The state of a site's config, where there is nothing to do about it.
 * @property {{verdict: string, mark: import('../base/icons.js').Mark, what: string, why: string, onIt: string}} [trade] A site's worst verdict.
 * @property {boolean} [mayAcknowledge]
 */

/**
 * @typedef {object} Subject What a list is about.
 * @property {'device' | 'site'} noun
 * @property {(id: string) => Content | undefined} content
 * @property {(id: string) => void} open
 * @property {(id: string) => unknown} [acknowledge]
 */

export class Row {
  #icon = icon('unknown');
  #name = make('span', 'name');
  #place = make('span', 'place');
  #match = make('span', 'place match');
  #texts = {
    what: make('span', 'what'),
    advice: make('span', 'advice'),
    state: make('span', 'state'),
    age: make('span', 'age'),
    people: make('span', 'people'),
    hint: make('span', 'hint'),
    notice: make('span', 'notice'),
    setup: make('span', 'site-setup'),
    config: make('span', 'site-config'),
  };

  #why = make('span', 'why', this.#texts.what, ' ', this.#texts.advice);
  #tradeWhat = make('span', 'trade-what');
  #tradeWhy = make('span', '');
  #tradeOnIt = make('strong', '');
  #trade = make('span', 'site-trade', this.#tradeWhat, ' ', make('span', 'advice', this.#tradeWhy, ' ', this.#tradeOnIt));
  #ack = make('button', 'ack', 'I’m on it');

  /** @param {Subject} subject @param {string} id */
  constructor(subject, id) {
    const { state, age, people, hint, notice, setup, config } = this.#texts;
    const isSite = subject.noun === 'site';
    this.button = make('button', 'open', this.#icon,
      make('span', 'who', this.#name, ' ', this.#place, this.#match), ' ',
      ...(isSite ? [this.#trade, ' '] : []),
      this.#why, ' ',
      make('span', 'when', state, ' ', age, ...(isSite ? [' ', config] : [])),
      ...(isSite ? [' ', notice, ' ', setup] : []));
    this.button.addEventListener('click', () => subject.open(id));
    onPress(this.#ack, () => subject.acknowledge?.(id));
    this.element = make('li', 'row', this.button, make('span', 'aside', this.#ack, people, hint));
    this.element.dataset[subject.noun] = id;
  }

  /** @param {Content} content @param {boolean} selected */
  paint(content, selected) {
    const mark = content.trade?.mark ?? content.standing;
    setAttribute(this.element, 'data-standing', mark);
    setAttribute(this.button, 'aria-current', selected);
    setIcon(this.#icon, mark);
    if (this.#trade.parentNode) this.#paintTrade(content);
    for (const [part, element] of Object.entries(this.#texts)) showText(element, content[/** @type {'advice'} */ (part)] ?? '');
    show(this.#ack, content.mayAcknowledge);
    if (!content.name) return;
    setText(this.#name, content.name);
    setText(this.#place, content.place ?? '');
    show(this.#place, !content.match);
    show(this.#match, content.match);
    setChildren(this.#match, content.match ? matchParts(content.match) : []);
    setAttribute(this.#ack, 'aria-label', `I’m on it: ${content.name}`);
  }

  /** The verdict gives a site's row its mark, so what is said of the devices gets a colour of its own. @param {Content} content */
  #paintTrade({ trade, standing }) {
    setAttribute(this.element, 'data-verdict', trade?.verdict ?? '');
    setAttribute(this.#why, 'data-standing', standing);
    setText(this.#tradeWhat, trade?.what ?? '');
    showText(this.#tradeWhy, trade?.why ?? '');
    showText(this.#tradeOnIt, trade?.onIt ?? '');
  }
}

/** @param {NonNullable<Content['match']>} match */
function matchParts({ label, before, found, after }) {
  return [make('span', 'label', `${label}: `), make('span', '', before, make('mark', '', found), after)];
}
