"""Small files that are very costly to read."""

import zlib


def site_plan(segments):
    """A one-page PDF with a line of text and this many line segments."""
    drawing = b"".join(b"%d 9 m %d 99 l S\n" % (x, x) for x in range(10, 20))
    stream = zlib.compress(
        b"BT /F 10 Tf 50 750 Td (Site plan) Tj ET\n" + drawing * (segments // 10)
    )
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<<%s>>>>" % font,
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"
