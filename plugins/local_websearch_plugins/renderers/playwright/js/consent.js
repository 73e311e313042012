// Finds the dialogs that ask for consent to cookies, and declines where that is offered.

const NAMED_CONSENT =
  ":is([id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i], [id*=gdpr i]," +
  "[id*=onetrust i], [id*=didomi i], [id*=usercentrics i], [id^=sp_message], [id^=qc-cmp])";
const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const ABOUT_CONSENT = new RegExp(
  "cookie|consent|your privacy|(?:we|our) .{0,20}partners|tracking|einwillig|datenschutz|çerez" +
    "|traceurs|privacidad|куки|クッキー|쿠키",
  "i",
);
const ACCEPTS = new RegExp(
  "accept|agree|allow|consent|got it|understand|^(?:ok|okay|yes|continue)\\b|akzept|zustimm|erlaub" +
    "|einverstanden|acept|aceit|accett|autoris|akkoord|kabul|принять|соглас|同意|接受|동의",
  "i",
);
const DECLINES = new RegExp(
  "^(?:i )?(?:reject|decline|refuse|deny|disagree|do not (?:accept|agree|consent)|no,? thanks" +
    "|continue without)|^(?:(?:accept|allow|use) )?(?:only )?(?:strictly )?(?:necessary|essential" +
    "|required)(?: cookies)?(?: only)?$|ablehnen|^nur (?:notwendige|erforderliche|essenzielle)" +
    "|refuser|continuer sans|rechazar|rifiuta|rejeitar|recusar|weigeren|odrzuć|reddet|отклонить" +
    "|拒绝|拒否|거부",
  "i",
);
const COSTS_MONEY = /subscri|pay|abo\b|abonn|suscrib|€|\$|£/i; // As in "Reject and subscribe".
const BANNER_CHARACTERS = 3000; // A longer one must say by its name or role what it is.

const isAnswer = (label) => ACCEPTS.test(label) || DECLINES.test(label);

function isConsentDialog(element) {
  const isNamed = is(element, NAMED_CONSENT);
  const isDialog = is(element, DIALOG);
  const floats = isDialog || /fixed|sticky/.test(getComputedStyle(element).position);
  if (!(isNamed || floats) || is(element, "body, main, article") || element.querySelector("main, article")) {
    return false;
  }
  const text = shownText(element, BANNER_CHARACTERS);
  if (!(isNamed && floats) && !isDialog) {
    if (text.length > BANNER_CHARACTERS || (isNamed && element.querySelector("h1"))) return false;
  }
  return ABOUT_CONSENT.test(text) && controlsIn(element).map(labelOf).some(isAnswer);
}

// The dialogs are looked for upward from the buttons, which are far fewer than the page's boxes.
const consentDialogs = untilChanged(() => {
  const found = new Set();
  for (const control of allControls()) {
    const label = tidy(textContent(control)) || attribute(control, "value") || "";
    if (label.length > LABEL_CHARACTERS || !isAnswer(label) || !isVisible(control)) continue;
    let box = parentOf(control);
    while (box && !found.has(box) && !isConsentDialog(box)) box = parentOf(box);
    // The buttons may have a named box of their own, within the dialog.
    while (box && parentOf(box) && isConsentDialog(parentOf(box))) box = parentOf(box);
    if (box) found.add(box);
  }
  return found;
});

function isInConsentDialog(element) {
  while (element && !consentDialogs().has(element)) element = parentOf(element);
  return Boolean(element);
}

const declines = (label) => DECLINES.test(label) && !COSTS_MONEY.test(label);

// Returns whether there was a button to decline with.
function declineConsent() {
  const button = [...consentDialogs()]
    .flatMap(controlsIn)
    .find((each) => declines(labelOf(each)) && !sendsForm(each) && !leavesPage(each));
  if (button) press(button);
  return Boolean(button);
}
