"""Decides a query's intent by its English or Turkish wording, when only one reading fits.

The phrases below are in English and then Turkish. They are separated by commas, and folded: lower
case, with no accents. Each is a regular expression over whole words, in which `~` stands for any
suffix and `#` for a number.
"""

import re
from functools import cache

from local_websearch import Classifier, fold, hookimpl

IDIOMS = r"""
    vitamin c, taylor swift, spring break, (ball|monty|burmese|reticulated) pythons?,
    java (island|sea|coffee), deals? with,
    (big|new|nuclear|trade|peace|green|brexit|plea|ceasefire) deal,
    near (death|east|miss|field|earth),
    nearest (neighbou?rs?|star|planet|galaxy|integer|whole|tenth|hundred~|ten),
    closest (star|planet|galaxy|relative~|living|pair), (fake|good|bad|hacker) news,
    ^(bbc|fox|google|sky|abc|cbs|nbc|yahoo) news$, (stock|share|oil|house|housing|consumer) prices?,
    price (elasticity|index|theory|ceiling|floor|discrimination|to earnings),
    discount (rate|factor), buy (in|time), ^best buy$,
    (research|term|white|toilet|wrapping|parchment) paper (format|outline|template),
    how to (write|cite|read|conduct|do|make) an? (\w+ )?(\w+ )?(paper|review|survey|thesis
        |analysis), (pet|dog|cat|child) adoption, (land|site) survey,
    (health ?care|insurance|care) providers?, vendor (folder|directory|prefix~|lock in),
    (street|food) vendors?, trial and error, (margin of|standard|human|percent|type i+) error,
    (dress|zip|postal|area|morse|country) codes?,
    en yakin (yildiz~|gezegen~|arkadas~|komsu~|akraba~), ozel haber~, \w{5,}[ae] giris$,
    satin alma gucu~, faiz indirim~, vergi indirim~, (secim|asi|reklam) kampanya~
"""
"""They hold a telling word but tell nothing, so they are taken out first."""

ERRORS = r"""
    (type|value|key|index|name|attribute|syntax|reference|range|runtime|import|modulenotfound|os|io
        |memory|assertion|recursion|permission|connection|timeout|operational|integrity
        |\w{3,}[dt]ecode|filenotfound|outofmemory|stackoverflow|zerodivision|indentation
        |unboundlocal|\w+found)error, \w{3,}exception, traceback, stack ?trace, segfault,
    segmentation fault, core dumped, kernel panic,
    e(connrefused|connreset|noent|addrinuse|acces|perm|timedout|notfound|resolve), errno, err_\w+,
    sig(segv|kill|term|abrt), crashloopbackoff, imagepullbackoff, oomkilled, 0x[0-9a-f]{6,},
    undefined (reference|symbol|is not), is not (a function|defined|iterable|callable|assignable),
    cannot (find module|read propert~|resolve symbol), (command|module) not found, no module named,
    permission denied, exit (code|status) #, (http|error|status) [45]\d\d, bad gateway, bsod,
    [45]\d\d (error|forbidden|unauthorized|not found|hata~), (compil~|linker|syntax|build) errors?,
    (derleme|sozdizimi) hata~, mavi ekran hata~
"""

TECHNOLOGIES = r"""
    python#?, java, javascript, js, typescript, golang, kotlin, scala, php, perl, haskell, elixir,
    c\+\+#?, c\x23, \.net, dotnet, (asp|vb|ado|ml)\.net, (socket|engine)\.io, \w+\.js, nodejs,
    nextjs, reactjs, react native, vue, angular, svelte, jquery, tailwind, webpack, vite, eslint,
    npm, pnpm, deno, html#?, css#?, django, fastapi, laravel, symfony, spring boot, hibernate,
    flutter, swiftui, xcode, android studio, jetpack compose, gradle, maven, cmake, gcc, clang,
    llvm, cuda, numpy, scipy, pytorch, tensorflow, keras, scikit, sklearn, matplotlib, pytest,
    pydantic, sqlalchemy, asyncio, pip, conda, jupyter, langchain, tokio, sql, postgres~, mysql,
    mariadb, sqlite#?, mongodb, redis, prisma, elasticsearch, clickhouse, rabbitmq, pyspark,
    graphql, grpc, docker, kubernetes, k8s, kubectl, terraform, ansible, jenkins, github actions,
    gitlab ci, grafana, nginx, haproxy, aws, azure, gcp, ec2, s3 buckets?, linux, ubuntu, debian,
    centos, systemd, wsl#?, macos, windows (1[01]|server), bash, zsh, powershell, vim, neovim,
    emacs, vs ?code, visual studio, intellij, git(?= [a-z]), ssh, ssl, tls, dns, tcp, https?(?= ),
    oauth#?, jwt, cors, json, yaml, xml, csv, apis?, sdk, cli, websockets?, ffmpeg, openssl,
    wordpress, playwright(?= test), selenium(?= web), arduino, raspberry pi, esp32, matlab, vba
"""
"""Names that mean a technology wherever they stand."""

NAMESAKES = r"""
    rust, go, swift, ruby, rails, react, node, express, spring, flask, pandas, dart, unity, excel,
    windows, android, ios, kafka, spark, helm, apache, cargo, shell, bootstrap, lambda, oracle, c,
    r, github, airflow, celery, jest, curl, latex, code, kod~
"""
"""Names that mean something else too, unless a programming term is beside them."""

TERMS = r"""
    breaking changes?, lts, plugins?, widgets?, crates?, gems? install, event (loop|handl~),
    functions?, variables?, arrays?, strings?, dict~, structs?, enums?, traits?, generics?,
    interfaces?, pointers?, lifetimes?, closures?, decorators?, hooks?, components?, props,
    modules?, librar(y|ies), frameworks?, dependenc(y|ies), compil~, syntax, async, await, threads?,
    concurrency, callbacks?, loops?, iterat~, pars(e|er|ing), serializ~, quer(y|ies), schemas?,
    columns?, databases?, servers?, endpoints?, routing, cach(e|ing), config~, deploy~, debug~,
    exceptions?, errors?, scripts?, macros?, formulas?, runtime, consumer groups?, state management,
    programming, fonksiyon~, degisken~, dongu~, kutuphane~, derle~, sorgu(su|lari)?, sunucu~,
    veri ?taban~, hata~, yapilandir~, programlama~, formul~, bilesen~
"""

TASKS = r"""
    lists?, methods?, how (to|do|does|can), install~, uninstall, set ?up, fix, upgrade, migrat~,
    tutorials?, examples?, guide, docs, documentation, cheat ?sheet, best practices?,
    not (working|found|starting), fail~, crash~, stuck, slow, timeouts?, cannot, can t, won t,
    doesn t, unable, versions?, release notes, changelog, deprecated, performance, optimi[sz]~,
    tuning, pool~, connect~, auth~, log ?in, tokens?, certificates?, permissions?, index~, joins?,
    commits?, branch~, merge, rebase, containers?, images?, volumes?, pods?, clusters?, ingress,
    proxy, ports?, files?, folders?, director~, commands?, class(es)?, objects?, types?, packages?,
    plugins?, tests?, testing, mock~, logs?, logging, memory, requests?, headers?, environments?,
    build, import, export, convert, sort, create, delete, remove, add, read, write, run, use, using,
    enable, disable, check, replicat~, backup, grid, layout, difference between, explained, limits?,
    polic(y|ies), keys?, state, validat~, nasil, kurul~, kurma~, kullanim(i|lari)?, ornek~, orneg~,
    cozum~, ayar~, baglan~, calismiyor, \w{3,}m[iu]yor, surum~, guncelle~, olustur~, silme~,
    ekleme~, okuma~, yazma~, dosya~, komut~, konteyner~, ders~, rehber~, arasindaki fark~,
    performans~, yedek~
"""
"""What people do with a technology. Beside its name, they ask for help with it."""

JARGON = r"""
    regex~, regular expressions?, flexbox, use(effect|state|memo|ref|callback), goroutines?,
    coroutines?, dataframes?, borrow checker, dependency injection, connection pool~, memory leaks?,
    race conditions?, mutex~, unit tests?, (merge|rebase) conflicts?, pull requests?, reverse proxy,
    load balanc~, cron, crontab, dockerfile, docker compose, makefile, middleware, webhooks?,
    rest apis?, ci cd, localhost, environment variables?, foreign keys?, stored procedures?,
    garbage collect(or|ion), linked lists?, binary (search|tree), hash (map|table), time complexity,
    list comprehensions?, [vx]lookup, chmod, sudo, grep, iptables, rsync, virtualenv, venv,
    port forwarding, microservices?, bellek sizinti~, birim test~, ortam degisken~, nesne yonelimli,
    veri ?tabani (indeks|tasarim|bagla)~
"""
"""Technical on its own."""

ASIDES = r"""
    salar(y|ies), jobs?, careers?, become, hiring, courses?, certifications?, pricing, costs?,
    stock, revenue, history of, who, founders?, invent~, logo, conference, maas~, is ilan~,
    kariyer~, kurs~, tarihce~, kim(dir)?
"""
"""Beside a technology's name, they ask about something other than using it."""

CURIOSITY = r"""
    ^why, ^what (is|are) an?, ^how (do|does) \w+ (make|work), ^is it, meaning, definition,
    history of, templates?, for beginners, recipes?, neden, ne demek, tarifleri, tarihcesi
"""
"""They ask for an explanation, so a word such as "price" or "survey" is only the subject."""

RESEARCH = r"""
    (systematic|literature|scoping) reviews?, meta analys[ie]s, peer reviewed, randomi[sz]ed,
    empirical, (clinical|controlled) trials?,
    (research|academic|scientific|original|seminal|recent) (papers?|stud(y|ies)|articles?|findings
        |literature), (papers?|stud(y|ies)|research|evidence) (on|about|into),
    (longitudinal|cohort|comparative|case) stud(y|ies), (scientific|research) evidence, evidence$,
    (studies|research)$, (studies|research) (show|say)s?, arxiv, preprints?, white ?papers?,
    state of the art, surveys?, benchmarks?, market (share|size|research|analysis), statistics,
    adoption (rates?|trends?|figures|in|of|among), (enterprise|industry) adoption, prevalence,
    (industry|annual|trends?) reports?, comparative analysis, correlation between,
    what percentage of, pazar (pay|buyuklug|arastirma|analiz)~, arastirma(lar~|si),
    akademik (makale|calisma|yayin)~, bilimsel (makale|calisma|kanit|yayin)~, makaleler~,
    literatur~, meta analiz~, sistematik derleme~, istatistik(ler~|i), istatistigi, anket~,
    (lisans|doktora) tez~, (kullanim|benimse~) oran~, karsilastirmali analiz~,
    klinik (calisma|deney)~, sektor rapor~
"""

NEWS = r"""
    news, headlines, breaking(?! (changes?|bad|down|up|in|a|the|point|dawn)), current events,
    (live|latest) (updates?|developments?|coverage), latest on, announce[sd], announcements?,
    unveil(s|ed), resign(s|ed), layoffs, ceasefire, press (release|conference), election results?,
    exit polls?,
    (happened|happening|won|decision|ruling|verdict|earthquake|strike|protests?|outage|scores?
        |results) (\w+ ){0,3}(today|tonight|yesterday|last night|this (morning|week)),
    haber(i|ler~)?, son dakika~(?! (tatil|otel|bilet|firsat)), gundem~, son (gelisme|durum|deprem)~,
    manset~, aciklandi, acikladi, duyur(du|uldu), istifa et~, secim sonuc~, belli oldu, neler oldu,
    (bugun|dun) ne oldu, ateskes~
"""

COMMERCIAL = r"""
    vendors?, suppliers?, competitors?, manufacturers, distributors?, wholesalers?, resellers?,
    exporters, (service|solutions?|software|cloud|hosting|payment|saas) providers?,
    providers (for|in|comparison), companies, firms, agencies, consultanc(y|ies), b2b, rfp,
    outsourcing, competitive landscape, (enterprise|business) (solutions?|software|platforms?),
    (software|platforms?|crm|erp|tools?|solutions?) for (small|large )?(business~|enterprises?
        |startups), tedarikci~, rakip(ler~|i), rakib~, firma(lar~|si), sirketler~, ureticiler~,
    imalatci~, toptanci~, distributor~, ajans(lar~), saglayici(lar~), ihracatci~, kurumsal cozum~
"""

SHOPPING = r"""
    buy, buying, purchase, prices?, cheap, cheapest, discount(s|ed)?, coupons?, promo codes?, deals,
    best deal, (for|on) sale, clearance, black friday, cyber monday, free (shipping|delivery),
    in stock, refurbished, second hand, order online, pre ?order, under [$£€] ?#,
    under # (dollars|euros|pounds|usd), best budget, fiyat~, satin al~, ucuz~, indirim~, kampanya~,
    kupon~, kac (tl|para|lira), ikinci el, satilik, taksit~, ucretsiz kargo~, siparis ver~,
    nereden alinir, # tl alti~
"""

LOCAL = r"""
    near (me|here|my \w+), nearby, nearest, closest(?! \w+ (of|to the)), close (to me|by),
    around (me|here), open (now|late), in my (area|neighbou?rhood|town|city), walking distance,
    ^directions to,
    (restaurants?|cafes?|coffee shops?|bars?|pubs?|pharmac(y|ies)|dentists?|plumbers?|electricians?
        |gyms?|barbers?|baker(y|ies)|parking|hotels?|atms?|stations?|stores?|shops?) (near|around
        |downtown),
    (restaurants|cafes|coffee shops|bars|pubs|pharmacies|dentists?|plumbers?|gyms|barbers?
        |bakeries) in, en yakin~, yakinim~, yakinlar~, yakin(in)?daki, cevremde~, civarinda(ki)?,
    civardaki, yol tarifi, nobetci (eczane|noter|veteriner)~, (su an|simdi) acik, mekanlar(i)?,
    cilingir~
"""

NAVIGATIONAL = r"""
    official (web ?site|site|page|home ?page|portal|docs|documentation), home ?page$,
    ^(?!how|why|can)(\S+ ){1,3}(log ?in|sign ?in)( page| portal)?$,
    ^(log ?in|sign ?in) to( \S+){1,3}$, ^(?!how|best|free|build|make|create )(\S+ ){1,2}web ?site$,
    resmi (web|internet )?(site|sayfa)~, ana ?sayfa(si)?$, internet sube~, web sitesi$,
    ^(\S+ ){1,3}giris(i| yap| sayfasi| ekrani)?$
"""

_TOKEN = re.compile(r"[$£€]|\.net\b|\w+(?:\.\w+)*[+#]*")
_ADDRESS = re.compile(
    r"https?://\S+|www\.\S+"
    r"|[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:com|org|net|edu|gov|io|dev|app|ai|co|tv|info|tr|uk|de|fr|eu)"
    r"(?:/\S*)?"
)
_SPECIFIC_WORDS = 3
"""With this many words, a query that names a technology asks about some part of it."""
_BY_PHRASE = (
    ("research", RESEARCH),
    ("news", NEWS),
    ("commercial", COMMERCIAL),
    ("shopping", SHOPPING),
    ("local", LOCAL),
    ("navigational", NAVIGATIONAL),
)


class Rules(Classifier):
    name = "rules"
    translated_intents = ("technical",)

    async def classify(self, query: str) -> str | None:
        typed = fold(query).strip()
        # Some libraries are named like sites: asp.net, socket.io.
        if _ADDRESS.fullmatch(typed) and not _pattern(TECHNOLOGIES).fullmatch(typed):
            return "navigational"
        text = _pattern(IDIOMS).sub("_", " ".join(_TOKEN.findall(typed)))
        intents = [intent for intent, phrases in _BY_PHRASE if _found(phrases, text)]
        if _is_technical(text, unopposed=not intents):
            intents.append("technical")
        elif _found(CURIOSITY, text):
            return None
        return intents[0] if len(intents) == 1 else None


def _is_technical(text: str, *, unopposed: bool) -> bool:
    """Whether a query asks for technical help.

    A name alone is not enough: people also ask about a technology's market, makers and news.
    """
    if _found(ERRORS, text) or _found(JARGON, text):
        return True
    if _found(ASIDES, text):
        return False
    has_term = _found(TERMS, text)
    if _found(TECHNOLOGIES, text):
        is_specific = unopposed and len(text.split()) >= _SPECIFIC_WORDS
        return has_term or is_specific or _found(TASKS, text)
    return has_term and _found(NAMESAKES, text)


def _found(phrases: str, text: str) -> bool:
    return _pattern(phrases).search(text) is not None


@cache
def _pattern(phrases: str) -> re.Pattern[str]:
    joined = " ".join(phrases.split()).replace(" |", "|").replace(", ", "|")
    expanded = joined.replace("~", r"\w*").replace("#", r"(?:\d+)")
    return re.compile(rf"(?<!\S)(?:{expanded})(?!\S)")


@hookimpl
def register_classifiers() -> list[type[Classifier]]:
    return [Rules]
