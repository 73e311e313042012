// Gives a page at a login's origin what its scripts had when the user signed in.
// The cookies stay out of the browser's jar, which would send them to other ports and hosts too.
({ origin, storage, cookies, names }) => {
  if (window !== top || location.origin !== origin) return;
  for (const [key, value] of Object.entries(storage)) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
  }
  const { get, set } = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  Object.defineProperty(Document.prototype, "cookie", {
    get() {
      return [...cookies, get.call(this)].filter(Boolean).join("; ");
    },
    set(text) {
      if (!names.includes(String(text).split("=")[0].trim())) set.call(this, text);
    },
  });
}
