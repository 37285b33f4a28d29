// How many of the wall's devices are in each state.

import { make, setChildren } from '../base/dom.js';
import { icon } from '../base/icons.js';
import { View } from '../base/view.js';
import { countByStanding, devicesAndDownSites, LABELS, STANDINGS } from '../logic/devices.js';
import { matcher } from '../logic/filter.js';

export class Counts extends View {
  #list = make('ul', 'counts');

  mount() { this.append(this.#list); }

  paint() {
    const { client, router } = this.app;
    const counts = countByStanding(devicesAndDownSites(client).filter(matcher(router.query, client)));
    setChildren(this.#list, STANDINGS.filter((standing) => counts[standing] > 0).map((standing) => (
      make('li', { 'data-standing': standing }, icon(standing), make('strong', '', counts[standing].toLocaleString('en')), LABELS[standing])
    )));
  }
}

customElements.define('wall-counts', Counts);
