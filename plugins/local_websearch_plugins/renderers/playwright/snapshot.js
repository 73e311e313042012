// The page as HTML, or "" if that is longer than the limit. Shadow trees are flattened. What style
// sheets conceal is restated inline, where the extractors judge whether a reader could open it.
async (limit) => {
  const OFF_SCREEN = 999;
  const SHEETS = "link[rel=stylesheet i][href]:not([href=''], [disabled])";
  const SHEET_MILLISECONDS = 1500; // Within the time that is set aside for the snapshot.
  const UNSEEN = new Set(["head", "link", "meta", "script", "style", "template"]);
  const inert = document.implementation.createHTMLDocument("");
  // A form's fields shadow the form's own properties, so these are taken from the prototypes.
  const { getBoundingClientRect, getAnimations } = Element.prototype;
  const childNodes = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get;

  function children(element) {
    if (element instanceof HTMLSlotElement && element.assignedNodes().length) {
      return element.assignedNodes();
    }
    return childNodes.call(element.shadowRoot instanceof ShadowRoot ? element.shadowRoot : element);
  }

  function isDisplaced(element, style) {
    if (parseFloat(style.textIndent) <= -OFF_SCREEN) return true;
    if (style.position !== "absolute" && style.position !== "fixed") return false;
    const box = getBoundingClientRect.call(element);
    const away = Math.min(box.left + scrollX, box.top + scrollY) <= -OFF_SCREEN;
    const outside = Math.min(box.right + scrollX, box.bottom + scrollY) <= 0;
    return (away && outside) || /^rect\(([01]px,? ?){4}\)/.test(style.clip);
  }

  function concealment(element) {
    const style = getComputedStyle(element);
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
      getAnimations.call(element).length > 0;
    if (parseFloat(style.opacity) <= 0.05) return fadesIn ? "" : "opacity:0";
    return hasOwnText ? "visibility:hidden" : "";
  }

  if (location.protocol === "chrome-error:") throw new Error("This page is Chromium's own.");
  // Until a style sheet has come, the text that it conceals looks like any other.
  const isLoading = (link) => !link.sheet && !performance.getEntriesByName(link.href).length;
  const sheets = () => [...document.querySelectorAll(SHEETS)];
  const giveUp = performance.now() + SHEET_MILLISECONDS;
  while (performance.now() < giveUp && sheets().some(isLoading)) {
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  const source = document.documentElement;
  if (!source) return "<!DOCTYPE html>";
  const root = inert.importNode(source);
  // A page that hides all of itself is waiting for a font or an image, and conceals nothing.
  const shown = document.body?.checkVisibility({ visibilityProperty: true });
  const pending = [[source, root, shown]];
  let size = 0;
  while (pending.length) {
    const [element, copy, judged] = pending.pop();
    for (const node of children(element)) {
      if (node instanceof Text) {
        size += node.length;
        if (size > limit) return "";
        Node.prototype.appendChild.call(copy, inert.createTextNode(node.data));
      } else if (node instanceof Element && node.localName !== "noscript") {
        const child = inert.importNode(node, node instanceof HTMLTemplateElement);
        Node.prototype.appendChild.call(copy, child);
        const judge = judged && !UNSEEN.has(node.localName);
        const how = judge && node !== document.body ? concealment(node) : "";
        if (how) Element.prototype.setAttribute.call(child, "style", how);
        pending.push([node, child, judge && !how]);
      }
    }
  }
  const html = `<!DOCTYPE html>${root.outerHTML}`;
  return html.length > limit ? "" : html.toWellFormed();
}
