// Lets a test take one page off the network, while the gateway and the other pages go on.

const channels = [];
const realFetch = fetch;
let away = false;

globalThis.WebSocket = undefined;
globalThis.fetch = (...request) => (away ? Promise.reject(new TypeError('no network')) : realFetch(...request));

const { createDataChannel } = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.createDataChannel = function (...options) {
  channels.push(createDataChannel.apply(this, options));
  return channels.at(-1);
};

globalThis.outage = {
  begin() {
    away = true;
    for (const channel of channels.splice(0)) channel.close();
  },
  end() {
    away = false;
    dispatchEvent(new Event('online'));
  },
};
