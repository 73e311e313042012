// Copies the page as HTML. Shadow trees are flattened. What style sheets conceal is restated
// inline, where the extractors judge whether a reader could open it.

const OFF_SCREEN = 999;
const SHEETS = "link[rel=stylesheet i][href]:not([href=''], [disabled])";
const SHEET_MILLISECONDS = 1500; // Within the time that is set aside for the snapshot.
const inert = document.implementation.createHTMLDocument("");
const animationsOf = unshadowed(Element.prototype.getAnimations);
const append = unshadowed(Node.prototype.appendChild);
const contains = unshadowed(Node.prototype.contains);
const setAttribute = unshadowed(Element.prototype.setAttribute);

function isDisplaced(element, style) {
  if (parseFloat(style.textIndent) <= -OFF_SCREEN) return true;
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const box = boxOf(element);
  let [left, top] = [box.left + scrollX, box.top + scrollY];
  // What we have scrolled past in a pane is not out of a reader's reach.
  for (let pane = parentOf(element); top < 0 && pane; pane = parentOf(pane)) {
    if (pane !== pageScroller()) top += pane.scrollTop;
  }
  const away = Math.min(left, top) <= -OFF_SCREEN;
  const outside = Math.min(left + box.width, top + box.height) <= 0;
  return (away && outside) || /^rect\(([01]px,? ?){4}\)/.test(style.clip);
}

function concealment(element, style) {
  if (style.display === "none") return "display:none";
  if (isDisplaced(element, style)) return "position:absolute;left:-9999px";
  const flat = Math.min(parseFloat(style.height), parseFloat(style.width)) <= 1;
  if (flat && style.overflow === "hidden") return "height:0;overflow:hidden";
  const hasOwnText = [...children(element)].some((node) => node instanceof Text && node.data.trim());
  if (hasOwnText && parseFloat(style.fontSize) <= 1) return "font-size:0";
  const inkless = /^rgba\(.*, 0\)$/.test(style.color) && style.backgroundClip !== "text";
  if (hasOwnText && inkless) return "color:transparent";
  if (style.visibility === "visible" && parseFloat(style.opacity) > 0.05) return "";
  const fadesIn =
    parseFloat(style.transitionDuration) > 0 ||
    style.transform !== "none" ||
    animationsOf(element).length > 0;
  if (parseFloat(style.opacity) <= 0.05) return fadesIn ? "" : "opacity:0";
  return hasOwnText ? "visibility:hidden" : "";
}

// A list moves its rows far down to where they are seen, which in markup looks like hiding them.
function isShiftedRow(element, style) {
  if (style.transform === "none") return false;
  const { a: scale, e: right, f: down } = new DOMMatrix(style.transform);
  const holdsRows = () => [...lists.keys()].some((box) => contains(element, box));
  const isShifted = scale === 1 && down > 0 && Math.abs(right) < innerWidth;
  return isShifted && (lists.has(parentOf(element)) || holdsRows());
}

// Returns a copy of an element, less those in `without`, or null if its text is past the limit.
function copyOf(source, { judges = true, limit = Infinity, without = new Set() } = {}) {
  const holder = inert.createDocumentFragment();
  const pending = [[[source], holder, judges]];
  let size = 0;
  while (pending.length) {
    const [nodes, copy, judged] = pending.pop();
    for (const node of nodes) {
      if (node instanceof Text) {
        size += node.length;
        if (size > limit) return null;
        append(copy, inert.createTextNode(node.data));
      } else if (node instanceof Element && node.localName !== "noscript" && !without.has(node)) {
        const child = append(copy, inert.importNode(node, node instanceof HTMLTemplateElement));
        const judge = judged && !UNSEEN.has(node.localName);
        const isRoot = node === document.body || node === document.documentElement;
        const style = judge && !isRoot && getComputedStyle(node);
        const how = style ? concealment(node, style) : "";
        if (style && !how) notePlainControl(node, style);
        if (style && !how && isShiftedRow(node, style)) child.style?.removeProperty?.("transform");
        if (how) setAttribute(child, "style", how);
        // A dialog hides the page from screen readers while it is open.
        const isBehindDialog = without.size && parentOf(node) === document.body;
        if (isBehindDialog) child.removeAttribute("aria-hidden");
        const rows = rowsOf(node);
        if (rows) rows.forEach((row) => append(child, row));
        else pending.push([children(node), child, judge && !how]);
      }
    }
  }
  return holder.firstChild;
}

// The page without its consent dialogs. The HTML is "" if it is longer than the limit.
async function snapshot(limit) {
  if (location.protocol === "chrome-error:") throw new Error("This page is Chromium's own.");
  // Until a style sheet has come, the text that it conceals looks like any other.
  const isLoading = (link) => !link.sheet && !performance.getEntriesByName(link.href).length;
  const sheets = () => [...document.querySelectorAll(SHEETS)];
  const giveUp = performance.now() + SHEET_MILLISECONDS;
  while (performance.now() < giveUp && sheets().some(isLoading)) await sleep(25);
  const facts = { progress: await progress(), controls: [], asks_consent: false };
  if (!document.documentElement) return { ...facts, html: "<!DOCTYPE html>" };
  // A page that hides all of itself is waiting for a font or an image, and conceals nothing.
  const judges = document.body?.checkVisibility({ visibilityProperty: true });
  for (const list of lists.values()) if (list.element.isConnected) list.look();
  const without = consentDialogs();
  const root = copyOf(document.documentElement, { judges, limit, without });
  const html = root ? `<!DOCTYPE html>${root.outerHTML}` : "";
  return {
    ...facts,
    html: html.length > limit ? "" : html.toWellFormed(),
    controls: controls().map((label) => label.toWellFormed()),
    asks_consent: without.size > 0,
  };
}

// Takes a login's secrets off the screen, before a picture of it is taken.
function hide(secrets) {
  const without = (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  walk(document.body, (node) => {
    if (node instanceof Text) node.data = without(node.data);
    else if (is(node, "input:not([type=file]), textarea")) node.value = without(node.value);
  });
}
