// One device in the list.

import { acknowledge, mayAcknowledge } from './actions.js';
import { make, onPress, say, setAttribute, setText, show } from './dom.js';
import { icon, setIcon } from './icons.js';
import { age } from './time.js';
import { ackedBy, explain, LABELS, nameOf, placeOf, standingOf, stateOf } from './words.js';

/** @import { Client, Device } from '../client/siterelay.d.ts' */

export class Row {
  #client;
  #id;
  #icon = icon('unknown');
  #name = make('span', 'name');
  #place = make('span', 'place');
  #what = make('span', 'what');
  #advice = make('span', 'advice');
  #state = make('span', 'state');
  #age = make('span', 'age');
  #people = make('span', 'people');
  #ack = make('button', 'ack', 'I’m on it');

  /** @param {Client} client @param {string} id @param {(id: string) => void} open */
  constructor(client, id, open) {
    this.#client = client;
    this.#id = id;
    this.button = make('button', 'open', this.#icon,
      make('span', 'who', this.#name, ' ', this.#place), ' ',
      make('span', 'why', this.#what, ' ', this.#advice), ' ',
      make('span', 'when', this.#state, ' ', this.#age));
    this.button.addEventListener('click', () => open(id));
    onPress(this.#ack, () => acknowledge(client, id));
    this.element = make('li', 'row', this.button, make('span', 'aside', this.#people, this.#ack));
    this.element.dataset.device = id;
  }

  /** @param {boolean} selected */
  paint(selected) {
    const client = this.#client;
    /** @type {Device | undefined} */
    const device = client.entities.get(`device/${this.#id}`)?.data;
    const standing = device ? standingOf(device) : 'unknown';
    const { what, advice } = device ? explain(device, client) : { what: 'Removed', advice: '' };
    const state = device ? LABELS[stateOf(device)] : '';
    setAttribute(this.element, 'data-standing', standing);
    setAttribute(this.button, 'aria-current', selected);
    setIcon(this.#icon, standing);
    setText(this.#what, what);
    say(this.#advice, advice);
    say(this.#state, state === what ? '' : state);
    setText(this.#age, age(device?.since, client.now()));

    const typing = client.typists(this.#id);
    const acked = device ? ackedBy(device, client.welcome?.actor) : '';
    const noted = client.entities.get(`note/${this.#id}`)?.data.text ? 'Has a note' : '';
    const offer = device && !acked && mayAcknowledge(client, device) && standing !== 'expected';
    say(this.#people, typing.length > 0 ? `${typing[0]} is typing…` : acked || noted);
    show(this.#ack, offer);
    if (!device) return;
    setText(this.#name, nameOf(device));
    setText(this.#place, placeOf(device));
    setAttribute(this.#ack, 'aria-label', `I’m on it: ${nameOf(device)}`);
  }
}
