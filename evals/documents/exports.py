"""Words lost from office files, against LibreOffice's own PDF of each. It needs `soffice`.

The sources in `features/`, the misread cases and the office samples are saved in every format
of their kind.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pypdfium2

from evals.documents.readers import office, words
from evals.material import ROOT, material

FORMATS = {
    "text": ("docx", "doc", "odt", "rtf"),
    "sheet": ("xlsx", "xls", "ods"),
    "slides": ("pptx", "ppt", "odp"),
}
KINDS = {suffix: kind for kind, suffixes in FORMATS.items() for suffix in suffixes}
KINDS |= {"fodt": "text", "fods": "sheet", "fodp": "slides"}
FEATURES = Path(__file__).with_name("features")
CASES = ROOT / "tests/plugins/extractors/documents"
# What LibreOffice prints by itself: a page's number, and its remark on a reference to nothing.
NOT_IN_FILE = re.compile(r"(?m)^Page \d+\r?$|Error: Reference source not found")


def rows():
    if not shutil.which("soffice"):
        yield "Office files that lose no word against their PDF", "needs LibreOffice", ""
        return
    sources = [*FEATURES.iterdir(), *(path for path in CASES.glob("*-*") if suffix(path) in KINDS)]
    sources += (
        path for path in (material("documents") / "office").iterdir() if suffix(path) in KINDS
    )
    sources.remove(CASES / "doc-web-archive.doc")  # LibreOffice prints its source.
    whole = noted = silent = 0
    for path, printed in _saved(sorted(sources)):
        document = office(path)
        if not (lost := _lost(printed, document.content)):
            whole += 1
        elif document.complete:
            silent += 1
            print(f"{path.name} loses, with no note: {lost}", file=sys.stderr)
        else:
            noted += 1
            print(f"{path.name} loses {lost[:8]}, and says: {document.notes[0]}", file=sys.stderr)
    files = f"{whole + noted + silent} office files"
    yield f"Of {files}, those that lose no word against their PDF", str(whole), ""
    yield "Those that lose some, with a note", str(noted), ""
    yield "Those that lose some in silence", str(silent), ""


def suffix(path):
    return path.suffix.removeprefix(".")


def convert(paths, form, folder):
    """Has LibreOffice save the files in a format, but for those that the folder has up to date."""
    folder.mkdir(parents=True, exist_ok=True)
    saved = {path: folder / f"{path.stem}.{form}" for path in paths}
    old = [p for p, s in saved.items() if not s.exists() or s.stat().st_mtime < p.stat().st_mtime]
    profile = Path(tempfile.gettempdir(), "local-websearch-exports", "profile").as_uri()
    command = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", form]
    if old:
        subprocess.run([*command, "--outdir", folder, *old], check=True, capture_output=True)
    return [path for path in saved.values() if path.exists()]


def _saved(sources):
    """Yields each source in each format, with the text of the PDF that is made of that file."""
    folder = Path(tempfile.gettempdir(), "local-websearch-exports")
    for origin in sorted(set(map(suffix, sources))):
        own = [path for path in sources if suffix(path) == origin]
        for form in FORMATS[KINDS[origin]]:
            files = own if form == origin else convert(own, form, folder / origin / form)
            for file, pdf in zip(files, convert(files, "pdf", folder / origin / form), strict=True):
                with closing(pypdfium2.PdfDocument(pdf)) as pages:
                    yield file, "\n".join(page.get_textpage().get_text_range() for page in pages)


def _lost(printed, markdown):
    """Returns the printed words that the Markdown lacks.

    Numbers are left out: a chart's axis prints some that are no data, and dates are written anew.
    So are single letters, which are a list's bullets, or what follows a symbol.
    """
    kept, unspaced = set(words(markdown)), "".join(words(markdown))
    wanted = words(NOT_IN_FILE.sub("", printed).replace("\ufffe", ""))
    return sorted(
        word
        for word in set(wanted) - kept
        if len(word) > 1 and not word.isdecimal() and not _is_within(word, unspaced)
    )


def _is_within(word, unspaced):
    """Tells whether only the PDF's line breaks make it a word, by parting one or joining two."""
    if word.isascii():
        return len(word) > 3 and word in unspaced
    # A script without spaces has no words to compare, and the PDF sets its readings apart.
    return set(word) <= set(unspaced)
