// Runs among the page's own scripts, before them. It notes what they are waiting for: a timer, a
// scroll, or an element coming into view. Our other scripts ask by an event, so it adds no global.
(channel) => {
  if (window !== top) return;
  const MOST = 500; // Enough for any page that waits for content, and a bound on one that does not.
  const timers = new Map();
  let watched = [];
  let heedsScroll = false;
  const now = performance.now.bind(performance);

  function after(owner, name, note) {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, given) {
        const result = Reflect.apply(original, self, given);
        note(result, ...given);
        return result;
      },
    });
  }

  function forgetFired() {
    for (const [id, { set, delay, repeats }] of timers) {
      if (!repeats && set + delay < now()) timers.delete(id);
    }
  }

  for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
    after(window, name, (id, _, delay) => {
      if (timers.size >= MOST) forgetFired();
      if (timers.size < MOST && delay > 0) timers.set(id, { set: now(), delay: +delay, repeats });
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    after(window, name, (_, id) => timers.delete(id));
  }
  after(IntersectionObserver.prototype, "observe", (_, element) => {
    if (watched.length < MOST) watched.push(element);
    heedsScroll = true;
  });
  after(EventTarget.prototype, "addEventListener", (_, type) => {
    heedsScroll ||= type === "scroll" || type === "scrollend";
  });
  const handler = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onscroll");
  after(handler, "set", () => (heedsScroll = true));
  Object.defineProperty(HTMLElement.prototype, "onscroll", handler);

  addEventListener(`${channel}?`, () => {
    for (const element of watched) {
      element.dispatchEvent(new Event(`${channel} watched`, { composed: true }));
    }
    watched = watched.filter((element) => !element.isConnected);
    if (heedsScroll || onscroll || document.onscroll || document.querySelector("[onscroll]")) {
      dispatchEvent(new Event(`${channel} scroll`));
    }
    forgetFired();
    const pending = [...timers.values()].map(({ set, delay, repeats }) => {
      const age = (now() - set) % delay;
      return [age / 1000, (delay - age) / 1000, +repeats].join();
    });
    dispatchEvent(new CustomEvent(`${channel} timers`, { detail: pending.join(";") }));
  });
}
