// The wall: a display that nobody touches. It shows what fits, the worst first, and looks after itself.

import { App } from '../base/app.js';
import { onUpgrade } from '../logic/health.js';
import { open } from '../session/open.js';
import { Wall } from './wall.js';

const app = new App(await open('wall'));
onUpgrade(app.server, () => location.reload());
document.body.prepend(new Wall(app));
