// How far a page has come: how much it shows, and the signs that more is on its way.

const BUSY =
  "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])," +
  ":is([class*=skeleton i], [class*=spinner i], [class*=shimmer i], .loading, .loader):not(img, input)";
const SLOT = "main, article, section, tbody, ul, ol, :is(div, p)[id]";
const MEDIA = "img, picture, video, iframe, canvas, svg";
const LABEL_CHARACTERS = 60; // A placeholder or a control says less.

const watched = new Set();
let timers = [];
let heedsScroll = false;
addEventListener(`${channel} scroll`, () => (heedsScroll = true));
addEventListener(`${channel} watched`, (event) => watched.add(event.composedPath()[0]), true);
addEventListener(`${channel} timers`, ({ detail }) => {
  timers = detail ? detail.split(";").map((timer) => timer.split(",").map(Number)) : [];
});
const askHooks = () => dispatchEvent(new Event(`${channel}?`));

const isBusy = (element) =>
  is(element, BUSY) &&
  boxOf(element).height > 0 &&
  (is(element, "[aria-busy=true]") || tidy(textContent(element)).length < LABEL_CHARACTERS);

// Measures the page's own part, which is all but its navigation and the like.
const survey = untilChanged(() => {
  const found = { length: 0, hasSlot: false, placeholders: [] };
  walk(document.body, (node) => {
    if (node instanceof Text) {
      const text = node.data.trim();
      found.length += text.length;
      if (text && text.length < LABEL_CHARACTERS && PLACEHOLDER.test(text)) {
        const parent = parentOf(node);
        const isQuoted = closest(parent, "pre, code, a, h1, h2, h3, h4, h5, h6, th");
        if (!isQuoted && PLACEHOLDER.test(tidy(textContent(parent)))) found.placeholders.push(parent);
      }
      return true;
    }
    if (is(node, FURNITURE)) return false;
    if (node.shadowRoot instanceof ShadowRoot) observe(node.shadowRoot);
    if (isBusy(node)) found.placeholders.push(node);
    found.hasSlot ||= is(node, SLOT) && !childElements(node).length && !textContent(node).trim();
    return true;
  });
  return found;
});

async function progress() {
  await sleep(0); // A timer that is overdue goes first.
  askHooks();
  const { length, hasSlot, placeholders } = survey();
  const seen = placeholders.filter((each) =>
    checkVisibility(each, { visibilityProperty: true, opacityProperty: true }),
  );
  return {
    length: length + droppedLength(),
    has_slot: hasSlot,
    has_placeholder: seen.length > 0,
    shows_placeholder: seen.some(isInView),
    heeds_scroll: heedsScroll || timers.some(([, , repeats]) => repeats),
    changes,
    timers,
  };
}

const fold = (text) =>
  tidy(text.normalize("NFKC").replace(/[‘’]/g, "'").replace(/\p{Cf}/gu, "")).toLowerCase();

const shows = (text) => fold(shownText(document.body)).includes(fold(text));
