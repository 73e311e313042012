"""What gives a language away. Words are folded, unless only an accent sets them apart."""

import re
from types import MappingProxyType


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
