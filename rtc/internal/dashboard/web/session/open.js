// Signs in and connects to what the URL names. Shared by the dashboard and the wall.

import { connect } from '../client/siterelay.js';
import { parameter, setParameters } from '../logic/filter.js';
import { RemoteSite } from './remote.js';
import { signIn, signInAgain } from './signin.js';

/** `server` is where the operator is signed in, and `client` is what is shown: the server, or one site of a hub. */
export async function open() {
  const token = await signIn();
  const server = connect({ token });
  const site = parameter('site');
  const remote = site ? new RemoteSite(server, site, token) : null;
  server.on('status', (status) => {
    // The server is a gateway or a hub, and only its welcome says which. A gateway's one site is itself.
    if (site && server.welcome?.site === site && !server.welcome.hub) {
      setParameters({ site: '' });
      location.reload();
    }
    if (status !== 'refused') return;
    remote?.close();
    signInAgain();
  });
  return { server, remote, client: remote ?? server };
}
