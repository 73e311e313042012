// Scrolls as a reader would, and keeps the rows that a list drops on the way.

const STEP = 0.8; // Of a view, so that each overlaps the last.
const SHORT_VIEWS = 8; // A longer page is crossed in jumps, between the places that may load.
const LEAST_BOX = 80; // Pixels. What is lower is neither a list nor a pane.
const MOST_PANES = 5;
const LIST_ELEMENTS = 2000; // A list drops rows to stay smaller than this.
const ROWS_MILLISECONDS = 1500; // For a list to draw the rows that were scrolled to.

const lists = new Map();
const visited = new WeakSet();
const pageScroller = () => document.scrollingElement ?? document.documentElement;

// The part of the window that a scroller fills.
function viewOf(scroller) {
  if (scroller === pageScroller()) return { top: 0, left: 0, height: innerHeight };
  const { top, left } = boxOf(scroller);
  return { top, left, height: scroller.clientHeight };
}

// An element's place in all that a scroller holds.
function placeIn(scroller, element) {
  const box = boxOf(element);
  const y = box.top - viewOf(scroller).top + scroller.scrollTop;
  return { x: box.left, y, height: box.height };
}

const isPane = (element) =>
  element.scrollHeight > element.clientHeight + 20 &&
  /auto|scroll/.test(getComputedStyle(element).overflowY) &&
  element !== pageScroller();

// Finds the panes that scroll by themselves, and the boxes whose children may be rows.
const layout = untilChanged(() => {
  const found = { panes: [], boxes: [] };
  const pending = document.body ? [[document.body, pageScroller()]] : [];
  while (pending.length) {
    let [element, scroller] = pending.pop();
    const { height } = boxOf(element);
    const isLow = height > 0 && Math.max(height, element.scrollHeight) < LEAST_BOX;
    if (isLow || is(element, `${FURNITURE}, pre, svg, select, textarea`) || !isDrawn(element)) continue;
    if (isPane(element)) found.panes.push((scroller = element));
    const inside = childElements(element);
    if (inside.length >= 3) found.boxes.push([element, scroller]);
    for (const child of inside) pending.push([child, scroller]);
  }
  return found;
});

// The rows of one box, as they were each time that it was looked at.
class List {
  element;
  scroller;
  rows = []; // All so far, in order.
  drawn = []; // Those of the last look.
  isVirtual = false; // It draws only the rows near the view.
  isStuck = false; // It has room for more rows, but draws none there.

  get hasDropped() {
    return this.rows.length > this.drawn.length;
  }

  // Whether it keeps space below its last row for rows that are not drawn. Until it has dropped
  // any, less than a view of space is more likely a margin.
  get hasRoom() {
    const last = this.drawn.at(-1);
    if (!last || this.isStuck) return false;
    const length = textContent(this.element).trim().length;
    let end = 0;
    for (let box = this.element; box && textContent(box).trim().length === length; box = parentOf(box)) {
      const { y, height } = placeIn(this.scroller, box);
      end = Math.max(end, box === this.scroller ? box.scrollHeight : y + height);
      if (box === this.scroller) break;
    }
    return end - (last.y + last.height) > (this.hasDropped ? last.height / 2 : viewOf(this.scroller).height);
  }

  // Whether rows that belong in the view are still to be drawn.
  get isBehind() {
    const bottom = this.scroller.scrollTop + viewOf(this.scroller).height;
    const last = this.drawn.at(-1);
    if (this.hasRoom && last.y + 2 * last.height < bottom) return true;
    const waiting = this.drawn.filter((row) => PLACEHOLDER.test(row.text) && row.y < bottom);
    return !this.isStuck && this.hasDropped && waiting.length > 1;
  }

  look() {
    const now = childElements(this.element)
      .map((node) => ({ node, text: tidy(textContent(node)), ...placeIn(this.scroller, node) }))
      .filter((row) => row.text && row.height)
      .sort((one, other) => one.y - other.y || one.x - other.x);
    if (!now.length) return;
    this.isVirtual ||= this.hasRoom;
    const known = this.#recognise(now);
    const gone = this.#goneForGood(now, known);
    this.rows = this.rows.filter((row) => !gone.has(row));
    // From the end, so that each new row can go before the one that follows it.
    let before = this.rows.length;
    for (let index = now.length; index--; ) {
      const row = now[index];
      const old = known.get(row);
      if (old) before = this.rows.lastIndexOf(old);
      row.copy = old?.text === row.text ? old.copy : copyOf(row.node);
      this.rows.splice(before, old ? 1 : 0, row);
    }
    this.drawn = now;
  }

  // Pairs the rows that are drawn now with those that were seen. Rows may read alike, and a list
  // may reuse its elements or shift its rows, so no one sign will do.
  #recognise(now) {
    const known = new Map();
    const taken = new Set();
    const pair = (among, isSame) => {
      for (const row of now.filter((each) => !known.has(each))) {
        const old = among.findLast((each) => isSame(each, row) && !taken.has(each));
        if (!old) continue;
        known.set(row, old);
        taken.add(old);
      }
    };
    const inPlace = (old, row) => Math.abs(old.y - row.y) < row.height / 2 && Math.abs(old.x - row.x) < 5;
    const sameText = (old, row) => old.text === row.text;
    pair(this.rows, (old, row) => sameText(old, row) && inPlace(old, row));
    const texts = new Set(this.drawn.map((row) => row.text));
    const isSteady = known.size > 0 && 2 * known.size >= now.filter((row) => texts.has(row.text)).length;
    pair(this.drawn, (old, row) => sameText(old, row) && (!isSteady || old.node === row.node));
    pair(this.drawn, (old, row) => inPlace(old, row) && (isSteady || old.node === row.node));
    if (!this.isVirtual) {
      pair(this.drawn, (old, row) => old.node === row.node);
      // A table of live figures is drawn anew with the same words.
      const words = (row) => row.text.replace(/[\d.,+-]+/g, "");
      if (new Set(now.map(words)).size === now.length) {
        pair(this.drawn, (old, row) => inPlace(old, row) && words(old) === words(row));
      }
    }
    return known;
  }

  // The rows that the page has withdrawn, as against those that it dropped to make way for others.
  #goneForGood(now, known) {
    const kept = new Set(known.values());
    const lost = this.drawn.filter((row) => !kept.has(row));
    const leads = this.drawn.indexOf(lost[0]) <= 1; // A heading may stay above them.
    const movesOn = this.isVirtual || (leads && lost.length > 1 && known.size < now.length);
    return new Set(lost.filter((row) => !movesOn || PLACEHOLDER.test(row.text)));
  }
}

const droppedLength = () =>
  [...lists.values()].reduce((sum, { rows, drawn }) => {
    const length = (some) => some.reduce((all, row) => all + row.text.length, 0);
    return sum + length(rows) - length(drawn);
  }, 0);

function rowsOf(element) {
  const list = lists.get(element);
  return list?.hasDropped ? list.rows.map((row) => row.copy.cloneNode(true)) : null;
}

// Whether most of a box's children are of one kind, which an article's are not.
function hasLikeRows(box) {
  const names = childElements(box).map((child) => child.localName);
  const usual = names.toSorted()[names.length >> 1];
  return names.filter((name) => name === usual).length > 0.6 * names.length;
}

// Looks at the lists that a scroller shows, and at those that were seen before.
function lookAtLists(scroller) {
  const view = viewOf(scroller);
  const kind = (element) => `${element.localName} ${attribute(element, "class")}`;
  for (const [element, its] of layout().boxes) {
    if (its !== scroller || lists.has(element)) continue;
    const box = boxOf(element);
    if (box.bottom < view.top || box.top > view.top + view.height) continue;
    if (element.querySelectorAll("*").length > LIST_ELEMENTS || !hasLikeRows(element)) continue;
    // A page may draw the box itself anew with its rows.
    const former = [...lists.values()].find(
      (list) => !list.element.isConnected && kind(list.element) === kind(element),
    );
    lists.delete(former?.element);
    lists.set(element, Object.assign(former ?? new List(), { element, scroller }));
  }
  const own = [...lists.values()].filter((list) => list.scroller === scroller && list.element.isConnected);
  for (const list of own) list.look();
  return own;
}

const lookAtAllLists = () => [pageScroller(), ...layout().panes].flatMap(lookAtLists);

// Where something may load once it is seen: what a script watches, and placeholders.
function lazyPlaces(scroller) {
  askHooks();
  const mayLoad = (element) =>
    !is(element, `${MEDIA}, a, h1, h2, h3, h4, h5, h6`) && textContent(element).length < 200;
  const scrollerOf = (element) => {
    do element = parentOf(element);
    while (element && !layout().panes.includes(element));
    return element ?? pageScroller();
  };
  return [...watched, ...survey().placeholders]
    .filter((each) => each instanceof Element && each.isConnected && !visited.has(each))
    .filter((each) => mayLoad(each) && isDrawn(each) && scrollerOf(each) === scroller);
}

function nextStop(scroller, seen) {
  const { height } = viewOf(scroller);
  const step = scroller.scrollTop + STEP * height;
  const dropping = seen.filter((list) => list.hasRoom || list.hasDropped);
  if (dropping.some((list) => list.hasRoom)) {
    const ends = dropping.filter((list) => list.hasRoom).map((list) => list.drawn.at(-1).y);
    return Math.max(step, Math.min(...ends) - (1 - STEP) * height);
  }
  if (scroller.scrollHeight <= SHORT_VIEWS * height) return step;
  // A tall box with little in it may be a list that draws only the rows in view.
  const tall = layout().boxes.filter(([box, its]) => its === scroller && !lists.has(box) && isHollow(box));
  const places = [...lazyPlaces(scroller), ...tall.map(([box]) => box)].flatMap((element) => {
    const { y } = placeIn(scroller, element);
    const isAhead = y > scroller.scrollTop + height;
    const isSeen = !isAhead && y >= scroller.scrollTop;
    if (isSeen) visited.add(element);
    return !visited.has(element) && (isAhead || !dropping.length) ? [{ element, y }] : [];
  });
  const first = places.sort((one, other) => one.y - other.y)[0];
  if (first) visited.add(first.element);
  return first ? first.y - (1 - STEP) * height : scroller.scrollHeight;
}

function isHollow(box) {
  const last = childElements(box).findLast((child) => textContent(child).trim());
  return last && boxOf(box).bottom - boxOf(last).bottom > innerHeight;
}

// Scrolls one scroller to its end. Returns false if the time ran out first.
async function sweep(scroller, until) {
  if (scroller !== pageScroller()) scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
  // What is added meanwhile is for the next time, or an endless list would never be left.
  const length = scroller.scrollHeight;
  const isAtEnd = () =>
    scroller.scrollTop + scroller.clientHeight >= Math.min(length, scroller.scrollHeight) - 2;
  let seen = lookAtLists(scroller);
  while (performance.now() < until) {
    const from = scroller.scrollTop;
    scroller.scrollTo({ top: nextStop(scroller, seen), behavior: "instant" });
    const hasMoved = scroller.scrollTop !== from;
    const wasLast = isAtEnd() || !hasMoved;
    // A list that does not fill its view yet still waits for this event.
    const target = scroller === pageScroller() ? document : scroller;
    if (!hasMoved) target.dispatchEvent(new Event("scroll", { bubbles: target === document }));
    await nextFrame();
    const giveUp = performance.now() + ROWS_MILLISECONDS;
    while ((seen = lookAtLists(scroller)).some((list) => list.isBehind)) {
      if (performance.now() > giveUp) for (const list of seen) list.isStuck ||= list.isBehind;
      await nextFrame();
    }
    if (wasLast) return true;
  }
  return false;
}

let isBegun = false;

// Scrolls the page and its panes to their ends. Returns false if the time ran out first.
async function scrollToEnd(seconds) {
  if (!document.body) return true;
  const until = performance.now() + seconds * 1000;
  const area = (pane) => pane.clientWidth * pane.clientHeight;
  const panes = layout().panes.toSorted((one, other) => area(other) - area(one));
  const scrollers = [...panes.slice(0, MOST_PANES), pageScroller()];
  if (!isBegun) for (const each of scrollers) each.scrollTo({ top: 0, behavior: "instant" });
  isBegun = true;
  for (const scroller of scrollers) if (!(await sweep(scroller, until))) return false;
  return true;
}

// After a click that shows other rows, those that were kept are not this list's any more.
function forgetRows() {
  lists.clear();
  isBegun = false;
}
