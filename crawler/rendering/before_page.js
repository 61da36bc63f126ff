// Runs in every frame before the page's own scripts.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) delete window[name];
delete Navigator.prototype.serviceWorker;

// A closed shadow root would hide its text from serialise.js.
const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  return attachShadow.call(this, { ...options, mode: "open" });
};

// Timers follow the clock that tab.py advances. Frames and idle periods would not.
const { setTimeout, clearTimeout } = window;
window.requestAnimationFrame = (callback) => setTimeout(() => callback(performance.now()), 16);
window.requestIdleCallback = (callback) => setTimeout(() => callback({ didTimeout: false, timeRemaining: () => 10 }), 16);
window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);
