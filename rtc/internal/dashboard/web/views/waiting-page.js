// The page while there is nothing to list: before the first connection, and for a site that the hub does not have.

import { make, setText } from '../base/dom.js';
import { View } from '../base/view.js';
import { headlineOf } from '../logic/health.js';

export class WaitingPage extends View {
  #headline = make('h2', 'headline');

  mount() {
    this.className = 'narrow';
    this.append(this.#headline);
  }

  paint() { setText(this.#headline, headlineOf(this.app.client)); }
}

customElements.define('waiting-page', WaitingPage);
