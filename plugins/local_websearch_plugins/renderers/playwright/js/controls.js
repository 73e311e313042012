// What can be clicked: lists the controls that would show more, and clicks one by its text.

const TOGGLE = "[role=switch], [role=checkbox], input[type=checkbox], label:has(input[type=checkbox])";
const CONTROL =
  "a, button, summary, label, input:is([type=button], [type=submit], [type=checkbox], [type=radio])," +
  "[role=button], [role=tab], [role=switch], [role=checkbox], [role=radio], [role=option]," +
  "[onclick], [aria-expanded], option";
const DISABLED = ":disabled, [aria-disabled=true]";
const SPENT =
  `${DISABLED}, [aria-selected=true], [aria-expanded=true], [aria-current],` +
  "[role=radio][aria-checked=true], [aria-pressed=true], details[open] > summary";
const SHOWS_MORE = new RegExp(
  "^\\W*(?:(?:load|show|see|view|read|display)\\b.{0,20}\\b(?:more|all|older|earlier|next|rest|full)" +
    "|more\\b|older|next\\b|expand|continue reading)|\\b\\d+ more|mehr|weitere|(?:voir|afficher|charger) plus" +
    "|(?:ver|cargar|mostrar|carregar) m(?:ás|ais)|altr[io]\\b|daha fazla|ещ[её]|更多|もっと|더 ?보기",
  "i",
);
const SHOWS_NOTHING = new RegExp(
  "^\\W*(?:cop(?:y|ied)|share|print|close|dismiss|cancel|(?:sign|log) ?(?:in|up|out)|register|subscribe" +
    "|follow|like|buy|add to|order|checkout|delete|remove|save|send|submit|search|download|play|pause" +
    "|(?:go |scroll |back )?to top|skip to|authori[sz]e" +
    "|try it|reply|report|edit)\\b|\\b(?:dark|light) (?:mode|theme)|clipboard" +
    "|^(?:toggle |open |main )?menu$|(?:navigation|sidebar)$",
  "i",
);
const MOST_CONTROLS = 15; // About 300 characters of a reply.
const MOST_ALIKE = 5; // Of a row of folded entries, a few show that the others open too.

const MOST_OPTIONS = 6; // A longer menu is a form's, and lists countries or years.
const PLAIN_CONTROL_CHARACTERS = 30; // A box with more text is a card that leads elsewhere.

const plainControls = new Set(); // Boxes that only their pointer marks. The snapshot finds them.
const clicked = new WeakSet();
let formsAreStopped = false;
let stoppedForm = false;

function controlsIn(root) {
  const found = [];
  walk(root, (node) => {
    if (node instanceof Element && is(node, CONTROL)) found.push(node);
  });
  return found.filter(isVisible);
}

// Visible or not: a page has thousands of links, and other tests rule most of them out sooner.
const allControls = () => [...roots].flatMap((root) => [...root.querySelectorAll(CONTROL)]);

function notePlainControl(element, style) {
  if (style.cursor !== "pointer" || closest(element, CONTROL)) return;
  const isOutermost = getComputedStyle(parentOf(element)).cursor !== "pointer";
  if (isOutermost && textContent(element).trim().length <= PLAIN_CONTROL_CHARACTERS) plainControls.add(element);
}

function labelOf(control) {
  if (control instanceof HTMLOptionElement) return tidy(control.label);
  const own = control instanceof HTMLInputElement && /button|submit/.test(control.type) && control.value;
  const text = own || shownText(control, LABEL_CHARACTERS);
  if (/[\p{L}\p{N}]/u.test(text)) return tidy(text);
  // A switch between "Monthly" and "Yearly" goes by the one that it would choose.
  const beside = is(control, TOGGLE) && (isOn(control) ? control.previousElementSibling : control.nextElementSibling);
  const named = attribute(control, "aria-label") || attribute(control, "title") || text;
  return (beside && shownText(beside, LABEL_CHARACTERS)) || tidy(named);
}

const isOn = (toggle) => is(toggle, ":checked, [aria-checked=true], :has(:checked)");

const onlyCloses = (form) => /^dialog$/i.test(attribute(form, "method"));
const sendsForm = (control) =>
  Boolean(control.form) && /submit|image/.test(control.type) && !onlyCloses(control.form);

function leavesPage(control) {
  const address = control instanceof HTMLAnchorElement && attribute(control, "href");
  return Boolean(address) && !/^\s*(?:#(?![/!])|javascript:)/i.test(address);
}

// Whether a control is plainly one that only shows something.
const reveals = (control) =>
  SHOWS_MORE.test(labelOf(control)) || is(control, "[role=tab], [aria-expanded], summary");

function wouldShowMore(control) {
  if (leavesPage(control) || is(control, `${SPENT}, summary, input[type=radio]:checked`)) return false;
  if (control instanceof HTMLOptionElement) {
    return !control.selected && !control.form && control.closest("select")?.length <= MOST_OPTIONS;
  }
  if (control instanceof HTMLLabelElement) {
    const field = control.control;
    return /checkbox|radio/.test(field?.type) && !(field.type === "radio" && field.checked);
  }
  if (is(control, "a[href]:not([role], [onclick], [aria-expanded])")) {
    // A link to a place in the page shows nothing new.
    if (control.hash && !SHOWS_MORE.test(textContent(control))) return false;
  } else if (is(control, "a:not([role], [onclick])") && getComputedStyle(control).cursor !== "pointer") {
    return false;
  }
  return !sendsForm(control) || reveals(control);
}

// The labels of the controls that would show more. Those that say so come first.
function controls() {
  const alike = new Map();
  const labels = new Set();
  let last = "";
  for (const control of [...allControls(), ...plainControls]) {
    if (labels.size >= MOST_CONTROLS && !SHOWS_MORE.test(textContent(control))) continue;
    if (!wouldShowMore(control) || !isVisible(control) || isInConsentDialog(control)) continue;
    if (closest(parentOf(control), "button, label, a") || closest(control, FURNITURE)) continue;
    const whole = labelOf(control);
    const label = whole.length > LABEL_CHARACTERS ? whole.slice(0, LABEL_CHARACTERS).replace(/ \S*$/, "") : whole;
    if (!/[\p{L}\p{N}]/u.test(label) || SHOWS_NOTHING.test(label)) continue;
    // An arrow beside a heading often repeats it.
    if (`${last} `.startsWith(`${fold(label)} `) && is(control, "[aria-label]")) continue;
    last = fold(label);
    const kind = `${attribute(control, "class")} ${attribute(control, "aria-expanded")}`;
    alike.set(kind, (alike.get(kind) ?? 0) + 1);
    const isOneOfMany = is(control, "[aria-expanded]") && alike.get(kind) > MOST_ALIKE;
    if (!isOneOfMany || SHOWS_MORE.test(label)) labels.add(label);
  }
  const first = [...labels].filter((label) => SHOWS_MORE.test(label));
  return [...new Set([...first, ...labels])].slice(0, MOST_CONTROLS);
}

// The innermost elements that show just this text, for a page whose controls are plain boxes.
function showing(wanted) {
  const found = new Set();
  walk(document.body, (node) => {
    if (!(node instanceof Text) || !node.data.trim() || !wanted.includes(fold(node.data))) return;
    let element = parentOf(node);
    const text = () => fold(shownText(element, wanted.length));
    while (element && text().length < wanted.length) element = parentOf(element);
    if (element && text() === wanted && isVisible(element)) {
      found.add(element);
    }
  });
  return [...found];
}

function findControl(text) {
  const wanted = fold(text);
  const words = (label) => ` ${fold(label).replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  const named = allControls().filter((each) => isVisible(each) && !is(each, DISABLED));
  const labels = (each) => [labelOf(each), attribute(each, "aria-label") ?? ""];
  const where = (test) => named.filter((each) => labels(each).some(test));
  const plain = showing(wanted).filter((each) => !closest(each, DISABLED));
  const ways = [
    () => where((label) => fold(label) === wanted),
    () => plain.filter((each) => getComputedStyle(each).cursor === "pointer"),
    () => where((label) => words(wanted).trim() && words(label).startsWith(words(wanted))),
    () => where((label) => words(wanted).trim() && words(label).includes(words(wanted))),
    () => plain,
  ];
  const cost = (each) =>
    8 * isInConsentDialog(each) +
    4 * (leavesPage(each) || Boolean(closest(each, FURNITURE))) +
    2 * is(each, SPENT) +
    (clicked.has(each) && !SHOWS_MORE.test(text));
  for (const way of ways) {
    const [best] = way().sort((one, other) => cost(one) - cost(other));
    if (best) return best;
  }
  return null;
}

// From now on no form can be sent, by a button or by a script.
function stopForms() {
  if (formsAreStopped) return;
  formsAreStopped = true;
  const stop = (event) => {
    if (onlyCloses(event.target) && !event.submitter?.hasAttribute("formmethod")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    stoppedForm = true;
  };
  addEventListener("submit", stop, true);
  addEventListener("securitypolicyviolation", (event) => {
    stoppedForm ||= event.effectiveDirective === "form-action";
  }, true);
  const policy = { httpEquiv: "Content-Security-Policy", content: "form-action 'none'" };
  document.head?.append(Object.assign(document.createElement("meta"), policy));
}

// These events are not a user's, so they open no window, file chooser or other program.
function press(element) {
  stopForms();
  clicked.add(element);
  if (element instanceof HTMLOptionElement) {
    element.selected = true;
    for (const type of ["input", "change"]) {
      element.closest("select")?.dispatchEvent(new Event(type, { bubbles: true }));
    }
    return;
  }
  const box = boxOf(element);
  const details = {
    ...{ bubbles: true, cancelable: true, composed: true, view: window, detail: 1 },
    ...{ clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 },
    ...{ pointerType: "mouse", isPrimary: true },
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    element.dispatchEvent(new PointerEvent(type, details));
  }
}

let chosen = null;

// Chooses what `click` will click. Returns what kind of control it is.
function choose(text) {
  chosen = findControl(text);
  if (!chosen) return "absent";
  const control = closest(chosen, CONTROL) ?? chosen;
  if (isInConsentDialog(chosen) && !declines(labelOf(control))) return "consent";
  if (is(control, "a[download]")) return "download";
  if (sendsForm(control) && !reveals(control)) return "form";
  return reveals(control) ? "revealing" : "other";
}

function click() {
  const link = closest(chosen, "a[href]");
  if (link instanceof HTMLAnchorElement) link.target = "_self";
  const continuesList = SHOWS_MORE.test(labelOf(chosen));
  if (continuesList) lookAtAllLists();
  else forgetRows();
  stoppedForm = false;
  const element = chosen;
  // After the reply, which a click that leaves the page would otherwise lose.
  setTimeout(() => press(element));
}

const hasStoppedForm = () => stoppedForm;
