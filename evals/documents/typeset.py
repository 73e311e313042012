"""PDF tables of known data, set by LaTeX and LibreOffice among text that is no table.

It needs `pdflatex` and `soffice`. The rules were mended on the first set of documents, and only
measured on the second.
"""

import random
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from xml.sax.saxutils import escape

from evals.documents.exports import convert
from evals.documents.readers import liteparse, ours, scorer

SETS = {"first": range(60), "second": range(1000, 1060)}
FOLDER = Path(tempfile.gettempdir(), "local-websearch-typeset")
WORDS = [
    "harbour",
    "lock",
    "weir",
    "tide",
    "barge",
    "keeper",
    "toll",
    "quay",
    "basin",
    "channel",
    "mooring",
    "dredging",
    "gate",
    "winter",
    "survey",
    "repair",
    "cargo",
    "passage",
    "licence",
    "vessel",
    "bridge",
    "towpath",
    "spring",
    "flood",
    "grain",
    "timber",
    "pilot",
    "berth",
    "northern",
    "lower",
    "annual",
    "closed",
    "heavy",
    "shallow",
    "public",
    "private",
    "early",
    "average",
]
JOINS = ["of", "the", "and", "for", "in", "with", "at", "on", "by", "to"]
PLACES = """Alby,Brae,Cove,Dale Head,Eastwick,Fen Ditton,Garth,Holm,Inver Bay,Jura,Kings Lynn,Leith,
Marden,North Quay,Oban,Port Ellen,Rye,St Ives,Troon,Upper Reach""".replace("\n", "").split(",")
RULES = ("grid", "three", "rows", "none", "upright", "shaded")


@dataclass
class Table:
    rows: list
    """Lists of cells, each its text and the number of columns that it spans."""
    kinds: list
    header: int
    rules: str


def rows():
    if not (shutil.which("pdflatex") and shutil.which("soffice")):
        yield "Tables of known data", "needs pdflatex and LibreOffice", ""
        return
    for name, seeds in SETS.items():
        documents = list(made(seeds))
        figures = []
        for reader in (ours, liteparse):
            scores = [scored(tables, reader(path.read_bytes())) for path, tables in documents]
            precision, recall = map(fmean, zip(*scores, strict=True))
            figures.append((scorer().f1(precision, recall), precision, recall))
        for index, measure in enumerate(("F1", "precision", "recall")):
            label = f"Tables of known data, {name} set of {len(documents)} PDFs: {measure}"
            yield label, *(f"{each[index]:.3f}" for each in figures)


def scored(tables, markdown):
    """Returns the precision and the recall of neighbouring cells, as for the labelled PDFs."""
    score = scorer()
    truth = ([[(text, span, 1) for text, span in row] for row in each.rows] for each in tables)
    wanted, got = (
        sum((score.relations(score.grid_of(each)) for each in found), Counter())
        for found in (truth, score.Tables(markdown).found)
    )
    right = (got & wanted).total()
    return right / (got.total() or 1), right / wanted.total()


def made(seeds):
    """Yields each PDF with its tables. Even seeds are set by LaTeX, and odd ones by LibreOffice."""
    FOLDER.mkdir(exist_ok=True)
    truths, flat = {}, []
    for seed in seeds:
        chance = random.Random(seed)
        truths[seed] = tables = [_table(chance) for _ in range(2)]
        path = FOLDER / f"{seed}.{'fodt' if seed % 2 else 'tex'}"
        source = (_open_document if seed % 2 else _latex)(chance, tables)
        is_new = not path.exists() or path.read_text() != source
        if is_new:
            path.write_text(source)
        if seed % 2:
            flat.append(path)
        elif is_new or not path.with_suffix(".pdf").exists():
            command = ["pdflatex", "-interaction=batchmode", path.name]
            subprocess.run(command, cwd=FOLDER, check=True, capture_output=True)
    convert(flat, "pdf", FOLDER)
    return ((FOLDER / f"{seed}.pdf", tables) for seed, tables in truths.items())


def _phrase(chance, count):
    words = [
        chance.choice(JOINS if at % 3 == 1 and at < count - 1 else WORDS) for at in range(count)
    ]
    return " ".join(words).capitalize()


def _prose(chance):
    return " ".join(
        f"{_phrase(chance, chance.randint(7, 16))}." for _ in range(chance.randint(2, 4))
    )


def _value(chance, kind):
    return {
        "count": lambda: f"{chance.randint(0, 10 ** chance.randint(1, 5)):,}",
        "decimal": lambda: f"{chance.uniform(-9, 99):.2f}",
        "share": lambda: f"{chance.uniform(0, 99):.1f}%",
        "both": lambda: f"{chance.randint(1, 400)} ({chance.uniform(0, 60):.1f})",
        "date": lambda: f"{chance.randint(1, 28)} {chance.choice(['Mar', 'June', 'Oct'])} 2024",
        "word": lambda: chance.choice(["yes", "no", "Open", "Closed", "n/a", "in part"]),
        "text": lambda: _phrase(chance, chance.randint(2, 14)),
    }[kind]()


def _table(chance):
    numbers = ["count", "decimal", "share", "both"]
    kinds = chance.choice(
        [
            chance.choices(numbers, k=chance.randint(1, 5)),
            [chance.choice(numbers)] * 4,
            chance.choices([*numbers, "date", "word"], k=chance.randint(2, 4)),
            [*chance.choices(["word", "date", "count"], k=chance.randint(0, 2)), "text"],
            ["text", chance.choice(["text", "count", "word"])],
        ]
    )
    titles = chance.sample(WORDS, len(kinds) + 3)
    header = [
        [
            (f"{each} {chance.choice(['', '', 'rate', '(m)'])}".strip().capitalize(), 1)
            for each in titles[: len(kinds) + 1]
        ]
    ]
    if len(kinds) == 4 and chance.random() < 0.6:
        header.insert(0, [("", 1), *((each.capitalize(), 2) for each in titles[-2:])])
    gaps = chance.choice([0, 0, 0.15])
    body = [
        [
            (place, 1),
            *(("" if chance.random() < gaps else _value(chance, kind), 1) for kind in kinds),
        ]
        for place in chance.sample(PLACES, chance.randint(3, 9))
    ]
    if chance.random() < 0.2:
        body.insert(len(body) // 2, [(_phrase(chance, 2), len(kinds) + 1)])
    return Table(header + body, ["label", *kinds], len(header), chance.choice(RULES))


def _latex(chance, tables):
    options = chance.choice(["10pt", "11pt", "12pt", "10pt,twocolumn"])
    font = chance.choice(["lmodern", "mathptmx", "mathpazo"])
    terms = "".join(rf"\item[{_phrase(chance, 1)}] {_prose(chance)}" for _ in range(3))
    sources = "".join(
        rf"\bibitem{{{n}}} A. {chance.choice(PLACES)}. {_phrase(chance, 6)}, 2019."
        for n in range(4)
    )
    others = [
        rf"\begin{{description}}{terms}\end{{description}}",
        r"\begin{eqnarray} Q &=& C b h^{1.5} \\ v &=& Q / A + 2 \\ t &=& 3 L / v \end{eqnarray}",
        (
            r"\[ A = \left( \begin{array}{ccc} "
            r"1 & 0 & x \\ 0 & 2 & y \\ a & b & 3 \end{array} \right) \]"
        ),
        rf"\begin{{thebibliography}}{{9}}{sources}\end{{thebibliography}}",
        (
            "\\begin{verbatim}\nrate   = 4     # knots\n"
            "length = 120   # metres\ndepth  = 2.5   # metres\n\\end{verbatim}"
        ),
        "".join(
            rf"\noindent {n} \quad {_phrase(chance, 3)} \hfill {3 * n}\par " for n in range(1, 6)
        ),
    ]
    authors = r" \and ".join(
        rf"Ann {each} \\ {each} Institute \\ {_phrase(chance, 2)}"
        for each in chance.sample(PLACES, 3)
    )
    body = "\n\n".join(
        part
        for table in tables
        for part in (
            _prose(chance),
            _tabular(chance, table, is_wide="two" in options),
            _prose(chance),
            chance.choice(others),
        )
    )
    return (
        rf"\documentclass[{options}]{{article}}\usepackage[margin=2cm]{{geometry}}"
        rf"\usepackage[T1]{{fontenc}}\usepackage{{{font},booktabs,array}}\usepackage[table]{{xcolor}}"
        rf"\title{{{_phrase(chance, 5)}}}\author{{{authors}}}\date{{}}"
        f"\\begin{{document}}\\maketitle\n{body}\n\\end{{document}}\n"
    )


def _tabular(chance, table, *, is_wide):
    align, bar = chance.choice("rrcl"), "|" if table.rules in ("grid", "upright") else ""
    text = chance.choice(["p{4.5cm}", r">{\raggedright\arraybackslash}p{5cm}"])
    columns = [{"label": "l", "text": text, "word": "l"}.get(kind, align) for kind in table.kinds]
    lines = [{"three": r"\toprule", "none": "", "shaded": ""}.get(table.rules, r"\hline")]
    for number, row in enumerate(table.rows, 1):
        cells = (
            rf"\multicolumn{{{span}}}{{{bar}{'c' if span == 2 else 'l'}{bar}}}{{{text}}}"
            if span > 1
            else text.replace("%", r"\%")
            for text, span in row
        )
        shade = r"\rowcolor{black!10}" if table.rules == "shaded" and number % 2 else ""
        lines.append(shade + " & ".join(cells) + r" \\")
        is_last = number == len(table.rows)
        if table.rules == "three" and number < table.header:
            lines.append(r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}")
        elif table.rules == "three" and (is_last or number == table.header):
            lines.append(r"\bottomrule" if is_last else r"\midrule")
        elif table.rules in ("grid", "rows") or (bar and (is_last or number == table.header)):
            lines.append(r"\hline")
    kind = "table*" if is_wide else "table"
    return (
        rf"\begin{{{kind}}}[ht]\centering\caption{{{_phrase(chance, 6)}}}"
        rf"\setlength{{\tabcolsep}}{{{chance.choice([4, 6, 6, 10])}pt}}"
        rf"\renewcommand{{\arraystretch}}{{{chance.choice([1, 1, 1.3])}}}"
        rf"\begin{{tabular}}{{{bar}{bar.join(columns)}{bar}}}"
        + "\n".join(lines)
        + rf"\end{{tabular}}\end{{{kind}}}"
    )


def _open_document(chance, tables):
    spaces = "".join(
        f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{urn}:1.0"'
        for name, urn in {
            "office": "office",
            "style": "style",
            "text": "text",
            "table": "table",
            "fo": "xsl-fo-compatible",
        }.items()
    )
    face, size = chance.choice(["Serif", "Sans"]), chance.choice([9, 10, 11])
    font = f'fo:font-family="Liberation {face}" fo:font-size="{size}pt"'
    tabs = '<style:tab-stops><style:tab-stop style:position="1cm"/>'
    tabs += '<style:tab-stop style:position="17cm" style:type="right"/></style:tab-stops>'
    paragraphs = {
        "Body": ('fo:margin-top="0.3cm" fo:margin-bottom="0.3cm"', ""),
        "Left": ("", ""),
        "Value": (f'fo:text-align="{chance.choice(["end", "end", "center", "start"])}"', ""),
        "Head": ('fo:text-align="center"', 'fo:font-weight="bold"'),
    }
    styles = "".join(
        f'<style:style style:name="{name}" style:family="paragraph">'
        f"<style:paragraph-properties {layout}>"
        f"{tabs}</style:paragraph-properties><style:text-properties {font} {look}/></style:style>"
        for name, (layout, look) in paragraphs.items()
    )
    line, padding = "0.5pt solid #000000", chance.choice([0.03, 0.1, 0.15])
    borders = {
        "All": f'fo:border="{line}"',
        "Under": f'fo:border-bottom="{line}"',
        "Sides": f'fo:border-left="{line}" fo:border-right="{line}"',
        "Shade": 'fo:background-color="#e0e0e0"',
        "Bare": "",
    }
    valign = chance.choice(["top", "top", "middle"])
    styles += "".join(
        f'<style:style style:name="{name}" style:family="table-cell">'
        f"<style:table-cell-properties {border} "
        f'style:vertical-align="{valign}" fo:padding="{padding}cm" '
        'fo:padding-left="0.15cm" fo:padding-right="0.15cm"/></style:style>'
        for name, border in borders.items()
    )
    styles += "".join(
        f'<style:style style:name="{name}" style:family="table-column">'
        f'<style:table-column-properties style:rel-column-width="{width}*"/></style:style>'
        for name, width in (("Narrow", 1000), ("Wide", 2200))
    )

    def paragraph(text, style="Body"):
        return f'<text:p text:style-name="{style}">{text}</text:p>'

    others = [
        "".join(
            paragraph(f"{n}<text:tab/>{_phrase(chance, 3)}<text:tab/>{3 * n}", "Left")
            for n in range(1, 6)
        ),
        "".join(paragraph(f"({n})<text:tab/>{_prose(chance)}", "Left") for n in "abc"),
        "".join(
            paragraph(f"{_phrase(chance, 3)}<text:tab/>{chance.choice(PLACES)}", "Left")
            for _ in range(2)
        ),
    ]
    body = ""
    for number, table in enumerate(tables, 1):
        body += paragraph(_prose(chance)) + paragraph(f"Table {number}: {_phrase(chance, 5)}")
        body += _open_table(table) + paragraph(_prose(chance)) + chance.choice(others)
    return (
        f'<?xml version="1.0"?><office:document{spaces} office:version="1.3" '
        'office:mimetype="application/vnd.oasis.opendocument.text">'
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document>"
    )


def _open_table(table):
    written = "".join(
        f'<table:table-column table:style-name="{"Wide" if kind == "text" else "Narrow"}"/>'
        for kind in table.kinds
    )
    for number, row in enumerate(table.rows, 1):
        is_edge = number in (table.header, len(table.rows))
        border = {
            "grid": "All",
            "rows": "Under",
            "three": "Under" if is_edge else "Bare",
            "upright": "All" if number <= table.header else "Sides",
            "shaded": "Shade" if number % 2 else "Bare",
        }.get(table.rules, "Bare")
        written += "<table:table-row>"
        for (text, span), kind in zip(row, table.kinds, strict=False):
            style = "Left" if kind in ("label", "text", "word") else "Value"
            written += (
                f'<table:table-cell table:style-name="{border}" '
                f'table:number-columns-spanned="{span}">'
                f'<text:p text:style-name="{"Head" if number <= table.header else style}">'
                f"{escape(text)}</text:p>"
                f"</table:table-cell>{'<table:covered-table-cell/>' * (span - 1)}"
            )
        written += "</table:table-row>"
    return f"<table:table>{written}</table:table>"
