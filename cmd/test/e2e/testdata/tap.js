// Puts a test between the page and its real status channel. Messages are left uncompressed, so that it can read them.

globalThis.tap = {
  sent: [],
  /** Stands for the link to the page: it may drop, repeat, hold or change a message. */
  incoming: (message, deliver) => deliver(message),
};

// On a slow machine the page might fall back, and so get round the tap.
globalThis.WebSocket = undefined;

const { createDataChannel } = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.createDataChannel = function (label, options) {
  const channel = createDataChannel.call(this, label, options);
  const send = channel.send.bind(channel);
  channel.send = (text) => {
    const message = { ...JSON.parse(text), compress: undefined };
    globalThis.tap.sent.push(message);
    send(JSON.stringify(message));
  };
  if (label !== 'status') return channel;
  Object.defineProperty(channel, 'onmessage', {
    set(handler) {
      globalThis.tap.deliver = (message) => handler({ data: JSON.stringify(message) });
      const { deliver } = globalThis.tap;
      channel.addEventListener('message', ({ data }) => globalThis.tap.incoming(JSON.parse(data), deliver));
    },
  });
  return channel;
};
