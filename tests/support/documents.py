"""Small PDF and Word files, written byte by byte."""

import io
import zipfile
from xml.sax.saxutils import escape

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{_OFFICE}" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture"'
)


def pdf(pages, *, title=None, created=None, bookmarks=(), encrypted=False):
    """Each page is its lines of Windows-1252 text; an empty one has no text layer.

    `bookmarks` are (title, page number) pairs, and `created` is such as `D:20240131`.
    """
    first_page, first_mark = 6, 6 + 2 * len(pages)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(pages)))
    info = {"Title": title, "CreationDate": created}
    ends = (
        f"/First {first_mark} 0 R/Last {first_mark + len(bookmarks) - 1} 0 R" if bookmarks else ""
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 5 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        f"<<{''.join(f'/{key}{_unicode(value)}' for key, value in info.items() if value)}>>",
        f"<</Type/Outlines{ends}>>",
    ]
    paper = "/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
    for text in pages:
        lines = " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in text.split("\n"))
        stream = f"BT /F 10 Tf 12 TL 50 750 Td {lines} ET" if text else "50 50 500 700 re f"
        objects += [
            f"<</Type/Page/Parent 2 0 R{paper}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    for position, (name, page) in enumerate(bookmarks, 1):
        following = f"/Next {len(objects) + 2} 0 R" if position < len(bookmarks) else ""
        target = f"/Dest[{first_page + 2 * (page - 1)} 0 R/Fit]"
        objects.append(f"<</Title{_unicode(name)}/Parent 5 0 R{target}{following}>>")
    # No password matches these hashes, the empty one included.
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
    return _pdf_file(objects, lock if encrypted else "")


def drawn_pdf(pages, *, annotations=(), rotate=0, objects=(), catalog="", resources=""):
    """Each page is its drawing operators, with the fonts of `text_at`.

    `annotations` go on the first page, and are the fields of a form. `objects` are numbered
    after them, from 5. `catalog` and `resources` are more entries for those dictionaries.
    """
    names = {"regular": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
    fonts = "".join(
        f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for key, name in names.items()
    )
    first_page = 5 + len(annotations) + len(objects)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(pages)))
    listed = " ".join(f"{number} 0 R" for number in range(5, 5 + len(annotations)))
    form = f"/AcroForm<</Fields[{listed}]>>" if annotations else ""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Font<<{fonts}>>{resources}>>",
        "<<>>",
        *annotations,
        *objects,
    ]
    for index, stream in enumerate(pages):
        paper = f"/MediaBox[0 0 612 792]/Rotate {rotate}/Annots[{'' if index else listed}]"
        objects += [
            f"<</Type/Page/Parent 2 0 R{paper}/Resources 3 0 R/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    return _pdf_file(objects, "")


def text_at(x, y, text, *, size=10, font="regular"):
    """Lines of text from a point, measured from the foot of the page."""
    lines = " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in text.split("\n"))
    return f"BT /{font} {size} Tf {size * 1.2} TL {x} {y} Td {lines} ET "


def _unicode(text):
    return f"<feff{text.encode('utf-16-be').hex()}>"


def _pdf_file(objects, trailer):
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{source}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R/Info 4 0 R{trailer}>>\n"
        f"startxref\n{len(body)}\n%%EOF\n"
    ).encode()


def docx(paragraphs, *, title=None, created=None, parts=None):
    """A paragraph is text, `# ` or `## ` and a heading, `- ` and a list item, or a `<w:` element.

    Elements can use the relationships `link` and `picture`. `parts` are more files to put in.
    """
    body = "".join(map(_paragraph, paragraphs))
    level = '<w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>'
    files = {
        "[Content_Types].xml": (
            '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="png" ContentType="image/png"/></Types>'
        ),
        "word/document.xml": f"<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>",
        "word/numbering.xml": (
            f'<w:numbering {_NAMESPACES}><w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
            '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
        ),
        "word/_rels/document.xml.rels": (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="link" Type="{_OFFICE}/hyperlink" Target="https://example.org/t"/>'
            f'<Relationship Id="picture" Type="{_OFFICE}/image" Target="media/a.png"/>'
            "</Relationships>"
        ),
        "word/media/a.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
        **(parts or {}),
    }
    if title or created:
        files["docProps/core.xml"] = (
            '<coreProperties xmlns:dc="http://purl.org/dc/elements/1.1/" '
            f'xmlns:dcterms="http://purl.org/dc/terms/"><dc:title>{escape(title or "")}</dc:title>'
            f"<dcterms:created>{created or ''}</dcterms:created></coreProperties>"
        )
    return archive(files)


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def word_table(rows):
    cells = ("".join(f"<w:tc>{_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def _paragraph(text):
    if text.startswith("<w:"):
        return text
    mark, _, rest = text.partition(" ")
    style = {
        "#": '<w:pStyle w:val="Heading1"/>',
        "##": '<w:pStyle w:val="Heading2"/>',
        "-": '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>',
    }.get(mark, "")
    run = f'<w:r><w:t xml:space="preserve">{escape(rest if style else text)}</w:t></w:r>'
    return f"<w:p><w:pPr>{style}</w:pPr>{run}</w:p>"
