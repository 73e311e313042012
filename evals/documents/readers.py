"""The two readers of PDFs, and the scorer that comes with the labelled files."""

import importlib.util
import re
import unicodedata
from functools import cache

from evals.material import material
from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.docx import Docx
from local_websearch_plugins.extractors.office import Office
from local_websearch_plugins.extractors.pdf import Pdf


def ours(body, ocr_pages=0):
    extractor = build(Pdf, settings={"OCR_MAX_PAGES": str(ocr_pages)})
    return extractor.extract(Source(url="https://example.com/a.pdf", body=body)).content


def liteparse(body):
    return _liteparse().parse(body).text


@cache
def _liteparse():
    from liteparse import LiteParse

    return LiteParse(ocr_enabled=False, output_format="markdown", quiet=True, num_workers=1)


@cache
def scorer():
    spec = importlib.util.spec_from_file_location("score", material("documents") / "score.py")
    assert spec
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def words(text):
    """Runs of letters, and runs of digits, so that a footnote's mark is no part of its word."""
    text = re.sub(r"(?m)^\[Page \d+\]$", "", text)
    return re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", text).casefold())


def office(path):
    extractor = Docx if path.suffix == ".docx" else Office
    media_type = extractor.suffixes[path.suffix]
    url = f"https://example.com/{path.name}"
    return build(extractor).extract(Source(url=url, body=path.read_bytes(), media_type=media_type))
