// What the other scripts share. They are joined into one function, which runs in a world of its
// own: it sees the DOM, but nothing that the page has redefined.

const UNSEEN = new Set(["head", "link", "meta", "noscript", "script", "style", "template"]);
const FURNITURE =
  "nav, aside, footer, body > header, header:has(nav), [role=navigation], [role=banner]," +
  "[role=contentinfo], [role=complementary], [role=search], [role=menu], [role=menubar]";
const PLACEHOLDER = new RegExp(
  "^[\\s(⏳⌛*-]*(?:loading|fetching|please wait|one moment|initiali[sz]ing|wird geladen|lädt" +
    "|cargando|chargement|carregando|caricamento|yükleniyor|загрузка|加载中|正在加载|読み込み中|로딩)" +
    "(?:[\\s)!:.。*-]*|.{0,40}(?:\\.\\.\\.|…))$",
  "i",
);

// A form's fields shadow the form's own properties, so these are taken from the prototypes.
const unshadowed = (method) => Function.prototype.call.bind(method);
const getter = (type, name) => unshadowed(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const childNodes = getter(Node, "childNodes");
const textContent = getter(Node, "textContent");
const parentNode = getter(Node, "parentNode");
const rootOf = unshadowed(Node.prototype.getRootNode);
const is = unshadowed(Element.prototype.matches);
const attribute = unshadowed(Element.prototype.getAttribute);
const boxOf = unshadowed(Element.prototype.getBoundingClientRect);
const checkVisibility = unshadowed(Element.prototype.checkVisibility);

const tidy = (text) => text.replace(/\s+/g, " ").trim();
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Scroll handlers and observers run with a frame. The timer is for a browser that draws none.
const nextFrame = () =>
  Promise.race([new Promise(requestAnimationFrame).then(() => sleep(0)), sleep(250)]);

// The nodes that are drawn inside an element, through shadow trees and slots.
function children(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) {
    return element.assignedNodes();
  }
  return childNodes(element.shadowRoot instanceof ShadowRoot ? element.shadowRoot : element);
}

const childElements = (element) =>
  [...children(element)].filter((node) => node instanceof Element && !UNSEEN.has(node.localName));

function parentOf(node) {
  const parent = node.assignedSlot ?? parentNode(node);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

function closest(element, selector) {
  if (!element) return null;
  return Element.prototype.closest.call(element, selector) ?? closest(rootOf(element).host, selector);
}

// An option is not drawn until its menu opens.
function isVisible(element) {
  const menu = element instanceof HTMLOptionElement && element.closest("select");
  return checkVisibility(menu || element, { visibilityProperty: true });
}

const isDrawn = (element) =>
  checkVisibility(element) || getComputedStyle(element).display === "contents";

function isInView(element) {
  const box = boxOf(element);
  return box.bottom >= 0 && box.top <= innerHeight;
}

// Visits what is drawn under `root`, in order. Returning false skips an element's inside.
function walk(root, visit) {
  const pending = root ? [root] : [];
  while (pending.length) {
    const node = pending.pop();
    if (node instanceof Text) {
      visit(node);
    } else if (node instanceof Element && !UNSEEN.has(node.localName) && isDrawn(node)) {
      if (visit(node) === false) continue;
      const inside = children(node);
      for (let index = inside.length; index--; ) pending.push(inside[index]);
    }
  }
}

// The text that an element shows. It stops soon after `most` characters.
function shownText(root, most = Infinity) {
  let text = "";
  walk(root, (node) => {
    if (node instanceof Text) text += node.data.replace(/\s+/g, " ");
    else if (getComputedStyle(node).display !== "inline" || node.localName === "br") text += " ";
    if (text.endsWith("  ")) text = `${text.trimEnd()} `;
    return text.length <= most;
  });
  return tidy(text);
}

let changes = 0;
const observer = new MutationObserver(() => changes++);
const roots = new Set(); // The document, and the shadow trees that have been met.

function observe(root) {
  roots.add(root);
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}
observe(document);

// Makes a function that works its answer out anew only when the page has changed.
function untilChanged(work) {
  let known, at;
  return () => {
    if (observer.takeRecords().length) changes++;
    if (at !== changes) [known, at] = [work(), changes];
    return known;
  };
}
