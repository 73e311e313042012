"""Which language a query is in, and the language that a caller asked for.

A wrong guess sends a search to the wrong market, while no guess costs little. So detection goes
by evidence that a reader could point to (the script, telling words and letters), and asks the
statistical model, which is slow to load, only when that evidence is foreign but unclear.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from types import MappingProxyType
from typing import Any

from local_websearch import fold


def _table(**rows: str) -> MappingProxyType[str, frozenset[str]]:
    return MappingProxyType({language: frozenset(row.split()) for language, row in rows.items()})


_LANGUAGES = """
    af ZA afrikaans; am ET amharic; ar SA arabic; az AZ azerbaijani azeri; be BY belarusian;
    bg BG bulgarian; bn BD bengali bangla; bs BA bosnian; ca ES catalan; cs CZ czech; cy GB welsh;
    da DK danish; de DE german deutsch; el GR greek; en US english; eo - esperanto;
    es ES spanish espanol; et EE estonian; eu ES basque; fa IR persian farsi; fi FI finnish;
    fo FO faroese; fr FR french francais; ga IE irish; gd GB gaelic; gl ES galician;
    gu IN gujarati; ha NG hausa; he IL hebrew; hi IN hindi; hr HR croatian; ht HT haitian;
    hu HU hungarian; hy AM armenian; id ID indonesian; ig NG igbo; is IS icelandic;
    it IT italian italiano; ja JP japanese; jv ID javanese; ka GE georgian; kk KZ kazakh;
    km KH khmer; kn IN kannada; ko KR korean; ku - kurdish; ky KG kyrgyz; la - latin;
    lb LU luxembourgish; lo LA lao; lt LT lithuanian; lv LV latvian; mg MG malagasy; mi NZ maori;
    mk MK macedonian; ml IN malayalam; mn MN mongolian; mr IN marathi; ms MY malay; mt MT maltese;
    my MM burmese; nb NO bokmal; ne NP nepali; nl NL dutch nederlands; nn NO nynorsk;
    no NO norwegian; or IN odia; pa IN punjabi; pl PL polish polski; ps AF pashto;
    pt BR portuguese portugues; ro RO romanian; ru RU russian; rw RW kinyarwanda; si LK sinhala;
    sk SK slovak; sl SI slovenian slovene; so SO somali; sq AL albanian; sr RS serbian;
    sv SE swedish; sw KE swahili; ta IN tamil; te IN telugu; tg TJ tajik; th TH thai;
    tk TM turkmen; tl PH tagalog filipino; tr TR turkish turkce; tt RU tatar; ug CN uyghur;
    uk UA ukrainian; ur PK urdu; uz UZ uzbek; vi VN vietnamese; xh ZA xhosa; yi - yiddish;
    yo NG yoruba; zh CN chinese mandarin; zu ZA zulu
"""
LANGUAGES = MappingProxyType(
    {
        code: (None if region == "-" else region, names)
        for code, region, names in (row.split(maxsplit=2) for row in _LANGUAGES.split(";"))
    }
)
"""Each code's usual region, and the names that it goes by."""

SCRIPTS = MappingProxyType(
    {
        "CYRILLIC": (
            ("kk", "[әғқңөұүһ]"),
            ("be", "ў"),
            ("uk", "[іїєґ]"),
            ("mk", "[ѓќѕ]"),
            ("sr", "[ђјљњћџ]"),
            ("bg", r"ъ[бвгдж-тф-щ]"),
            ("ru", ""),
        ),
        "ARABIC": (("ur", "[ٹڈڑںےہ]"), ("fa", "[پچژگکی]"), ("ar", "")),
        "ARMENIAN": (("hy", ""),),
        "BENGALI": (("bn", ""),),
        "DEVANAGARI": (("hi", ""),),
        "GEORGIAN": (("ka", ""),),
        "GREEK": (("el", ""),),
        "HANGUL": (("ko", ""),),
        "HEBREW": (("he", ""),),
        "TAMIL": (("ta", ""),),
        "TELUGU": (("te", ""),),
        "THAI": (("th", ""),),
    }
)
"""For each script, its languages with the letters that mark them. The first match wins."""

TELLING_LETTERS = _table(
    tr="ı İ ğ Ğ ş Ş",
    de="ß",
    pt="ã õ",
    fr="œ",
    pl="ł ą ę ż ź ś ń",
    cs="ř ě ů",
    hu="ő ű",
    ro="ș ț",
    az="ə",
    vi="ơ ư " + " ".join(map(chr, range(0x1EA0, 0x1EFA))),
)
"""Letters of one language alone, unlike ö, ü and ç."""

TELLING_WORDS = _table(
    en="""
        the and of with without from what how why when where which who whose whom does did are
        were can cannot should would could this that these those your you my is not between about
        into near best top cheap cheapest latest new news today tomorrow weather price prices buy
        review reviews recipe recipes meaning mean history difference example examples guide using
        many much have been than their there its after before during tickets flights lyrics
    """,
    tr="""
        nasil nedir neden nicin niye nerede nereden nereye neresi nerenin neler nelerdir hangi
        hangisi hangileri kac kaca kactir kacta kimdir kimin kadar icin veya degil olan olarak
        olur oldu mudur midir gibi göre sonra bugun bugunku yarin simdi hakkinda arasinda arasindaki
        demek anlami farki iyi ucuz yeni guncel dakika durumu kuru altin ceyrek doviz
        faiz enflasyon maas asgari ucret ucreti ucretsiz tarifi yemek yapimi hatasi cozumu
        kurulum kurulumu kullanimi ornegi ornek giris girisi resmi sitesi indir izle oku
        satilik kiralik yakin yakinimda nobetci eczane hastane randevu sorgulama basvuru deprem
        secim maci sonucu puan tarihi zaman bilet bileti ucak otobus gezilecek yerler turkce turkiye
        sarki kitap dizi egitim sinav belgesi yazilim bilgisayar araba kredi vergi saglik
    """,
    de="""
        und oder nicht sind wird werden wurde wurden eine einen einem einer eines für auf
        bei beim nach über ohne zum zur vom wie warum wann welche welcher welches welchen wieviel
        viele kann ich mein meine sich gibt heute wetter kaufen preis preise kosten kostet gunstig
        gunstige rezept nachrichten anleitung erfahrungen vergleich offnungszeiten nahe fehler
        zwischen unterschied installieren bedeutung deutsch deutschland
    """,
    fr="""
        une avec dans sont quel quelle quels quelles pourquoi quand combien quoi chez cette
        aujourd meilleur meilleure meilleurs meilleures recette meteo acheter gratuit horaires
        actualites erreur francais francaise etre fonctionne
    """,
    es="""
        cual cuales cuando donde cuanto cuanta cuantos cuantas quien quienes hacer mejor mejores
        precio precios receta recetas tiempo hoy fue fueron una unos tiene puede cerca espanol
        espana
    """,
    it="""
        delle degli dello nella perche quale quali gli sono migliore migliori prezzo
        prezzi ricetta oggi notizie funziona vicino
    """,
    pt="""
        nao voce qual quais onde fazer melhor melhores preco precos receita hoje previsao perto
        portugues
    """,
    nl="""
        het een voor niet zijn waarom wanneer welke hoeveel vandaag kopen prijs nieuws naar maken
    """,
)
"""Words that are common in queries and belong to one language."""

SHARED_WORDS = _table(
    en="a an in on to for by at do it as or was has me vs",
    tr="""
        ve bir bu ne mi mu en de da ki kim son al var yok cok daha gram saat ile satin hava dolar
        borsa
    """,
    de="""
        der die das den dem des im in am an mit von zu was wer wo war hat man es um als beste ist
        ein aus
    """,
    fr="""
        le la les un de du des et en au est ou que qui pour sur par pas comment prix faire sans aux
        cher
    """,
    es="el la los las un de del y en es que como por para con se al su lo comprar noticias",
    it="""
        il lo la le un una di del dei e in per con come cosa dove quando quanto non si fare nel che
        della
    """,
    pt="""
        o a os as um uma de do da dos das e em no na que como por para com quando comprar noticias
    """,
    nl="de en van in op is met te wat hoe waar wie beste weer",
)
"""Common words that other languages or names have too: "Los Angeles", "Die Hard"."""

TURKISH_FORMS = re.compile(
    r"""
      (?:fiyat|haberl|indirim|kampanya|yorum|ozellik|karsilastir|kullanil|yapil|calis(?:[mi]|an)|gerek)\w*
    | (?:universitesi|belediye|hastane|bakanlig|mudurlug|takvimi|sinavi|ogrenci|ogretmen)\w*
    | \w{3,}(?:(?<![ou])lari|leri|larinin|lerinin|lar(?:in)?dan?|ler(?:in)?den?|[iu]ndaki)
    | \w{2,}(?:[iu]yor(?:um|lar)?|[ae]bilir|m[ae]kt[ae]dir|m[iu]st[iu]r)
    """,
    re.VERBOSE,
)
"""Stems that take many suffixes, and suffixes that survive typing without Turkish letters.

Not those that German ("Spielerin") or Italian ("cellulari") words end in.
"""

_TAG = re.compile(r"([a-z]{2})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:\.[\w-]+)?")
# Operators, addresses and identifiers are in no language.
_NOT_PROSE = re.compile(r"[a-z][:./\\_@][\w/]", re.IGNORECASE | re.ASCII)
_ACCENTED = re.compile("[À-ɏ]")
_WORD = re.compile(r"[^\W\d_]+")

_WEAK = 0.4
"""What a clue counts for when names and other languages have it too. A telling one counts 1."""
_CLEAR_LEAD = 0.6
"""One telling clue against one weak one."""
_MODEL_CONFIDENCE = 0.8
"""Set high by judgement, since a wrong guess costs more than none."""
_MODEL_LANGUAGES = "en tr de fr es it pt nl pl cs ro sv da no fi hu id vi"


def parse_language(value: str) -> tuple[str, str | None] | None:
    """The language and region of `tr`, `de-DE`, `zh-Hant` or `Turkish`."""
    wanted = fold(value.strip())
    for code, (_, names) in LANGUAGES.items():
        if wanted in names.split():
            return code, usual_region(code)
    tag = _TAG.fullmatch(wanted)
    if tag is None or tag[1] not in LANGUAGES:
        return None
    language, script, region = tag.groups()
    if region and region.isalpha():
        return language, "GB" if region == "uk" else region.upper()
    return language, "TW" if script == "hant" else usual_region(language)


def usual_region(language: str) -> str | None:
    """The country whose market best serves a language."""
    return LANGUAGES[language][0] if language in LANGUAGES else None


def detect_language(text: str) -> str | None:
    """The ISO 639-1 code of the text's language, or None when unsure. It may load a model."""
    tokens = unicodedata.normalize("NFC", text).split()
    prose = " ".join(token for token in tokens if not _NOT_PROSE.search(token))
    words = _WORD.findall(prose)
    scores = _score(words)
    if by_script := _by_script(prose, english=scores["en"]):
        return by_script
    (best, score), (_, second) = sorted(scores.items(), key=lambda item: -item[1])[:2]
    if score >= 1 and score - second >= _CLEAR_LEAD:
        return best
    foreign = max(points for language, points in scores.items() if language != "en")
    accented = sum(word.islower() and bool(_ACCENTED.search(word)) for word in words)
    # One accented word among plain ones is more likely a name or a loan: "beyoncé tour dates".
    is_foreign = foreign + _CLEAR_LEAD * accented >= 1 or 2 * accented > len(words)
    if len(words) < 2 or scores["en"] >= 1 or not is_foreign:
        return None
    language, confidence = _model().classify(prose)
    return str(language) if confidence >= _MODEL_CONFIDENCE else None


def _score(words: list[str]) -> defaultdict[str, float]:
    scores = defaultdict(float, dict.fromkeys(TELLING_WORDS, 0.0))
    for word in dict.fromkeys(words):
        for language, points in _clues(word).items():
            scores[language] += points
    return scores


def _clues(word: str) -> dict[str, float]:
    bare = fold(word)
    clues = {language: _WEAK for language, known in SHARED_WORDS.items() if bare in known}
    for language, letters in TELLING_LETTERS.items():
        if not letters.isdisjoint(word):
            # A name keeps its letters in any language: "hotels in Kadıköy".
            clues[language] = _CLEAR_LEAD if word.istitle() else 1.0
    if len(word) <= 3 and word.isupper():
        return clues  # An abbreviation, such as MIT or DER.
    for language, known in TELLING_WORDS.items():
        if bare in known or word.lower() in known:
            clues[language] = 1.0
    if TURKISH_FORMS.fullmatch(bare):
        clues["tr"] = 1.0
    return clues


def _by_script(text: str, *, english: float) -> str | None:
    letters = Counter(unicodedata.name(c, "?").split()[0] for c in text if c.isalpha())
    latin = letters.pop("LATIN", 0)
    if not letters:
        return None
    script, count = letters.most_common(1)[0]
    # English that quotes a foreign word, or a symbol such as π.
    if latin and (count < 2 or (english >= 2 and _is_quoted(text))):
        return None
    if letters["HIRAGANA"] or letters["KATAKANA"]:
        return "ja"
    if script == "CJK":
        return "ko" if letters["HANGUL"] else _han_language(text)
    for language, pattern in SCRIPTS.get(script, ()):
        if re.search(pattern, text.lower()):
            return language
    return None


def _is_quoted(text: str) -> bool:
    """Whether just one word is in the foreign script."""
    return sum(not word.isascii() for word in text.split()) == 1


def _han_language(text: str) -> str:
    """Tells Japanese from Chinese in a text that has only Han characters.

    Japanese simplified some characters its own way, so no Chinese character set has them.
    """
    for character in text:
        if character.encode("shift_jis", "ignore") and not any(
            character.encode(charset, "ignore") for charset in ("gb2312", "big5")
        ):
            return "ja"
    return "zh"


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_MODEL_LANGUAGES.split())
    return identifier
