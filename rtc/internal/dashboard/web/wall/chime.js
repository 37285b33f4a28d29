// The wall's optional chime. The choice is in the URL, so that a kiosk's start page can carry it.

import { setAttribute, setText } from '../base/dom.js';
import { parameter, setParameters } from '../logic/filter.js';

const NOTES_HZ = [880, 660];

export class Chime {
  #button;
  /** @type {AudioContext | null} */ #audio = null;

  /** @param {HTMLElement} button */
  constructor(button) {
    this.#button = button;
    button.addEventListener('click', async () => {
      if (!this.#blocked) setParameters({ chime: this.#wanted ? '' : 'on' });
      this.#update();
      await this.#audio?.resume();
      this.ring();
    });
    this.#update();
  }

  ring() {
    const audio = this.#audio;
    if (!this.#wanted || audio?.state !== 'running') return;
    NOTES_HZ.forEach((frequency, i) => {
      const start = audio.currentTime + i * 0.25;
      const tone = new OscillatorNode(audio, { frequency });
      const volume = new GainNode(audio);
      volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.001, start + 0.9);
      tone.connect(volume).connect(audio.destination);
      tone.start(start);
      tone.stop(start + 0.9);
    });
  }

  get #wanted() { return parameter('chime') === 'on'; }

  /** A browser keeps a page silent until someone has touched it. */
  get #blocked() { return this.#wanted && this.#audio?.state !== 'running'; }

  #update() {
    if (this.#wanted && !this.#audio) {
      this.#audio = new AudioContext();
      this.#audio.onstatechange = () => this.#update();
    }
    setText(this.#button, this.#blocked ? 'Chime is muted: press here' : `Chime ${this.#wanted ? 'on' : 'off'}`);
    setAttribute(this.#button, 'data-blocked', this.#blocked);
  }
}
