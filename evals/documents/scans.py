"""OCR of pages that were made into pictures, against the text that they had."""

import io
import time
from collections import Counter
from statistics import fmean

import pypdfium2
from rapidfuzz.distance import Indel

from evals.documents.readers import ours, words
from evals.material import material
from local_websearch_plugins.pdf import ocr

TWO_COLUMNS = (("arxiv-0709.4466", 0), ("arxiv-1711.02387", 0), ("arxiv-1711.02387", 1))
ONE_COLUMN = (("arxiv-1201.2692", 1), ("github-708492632", 0), ("eu-007", 0))
DOTS_AN_INCH = 200


def rows():
    if not ocr.is_installed():
        yield "OCR of rendered pages", "needs the ocr extra", ""
        return
    scores, orders, seconds = [], [], []
    for name, index in TWO_COLUMNS + ONE_COLUMN:
        page = pypdfium2.PdfDocument(material("documents") / "pdf" / f"{name}.pdf")[index]
        # TeX draws its columns in the order of reading.
        wanted = words(page.get_textpage().get_text_range().replace("\ufffe", ""))
        scan = io.BytesIO()
        page.render(scale=DOTS_AN_INCH / 72).to_pil().save(scan, "PDF", resolution=DOTS_AN_INCH)
        start = time.process_time()
        got = words(ours(scan.getvalue(), ocr_pages=1))
        seconds.append(time.process_time() - start)
        scores.append(2 * (Counter(got) & Counter(wanted)).total() / (len(got) + len(wanted)))
        orders.append(Indel.normalized_similarity(got, wanted))
    yield f"OCR: word F1 on {len(scores)} rendered pages", f"{fmean(scores):.3f}", ""
    order = fmean(orders[: len(TWO_COLUMNS)])
    yield f"OCR: reading order on the {len(TWO_COLUMNS)} with two columns", f"{order:.3f}", ""
    yield "OCR: CPU time a page", f"{fmean(seconds):.0f} s", ""
