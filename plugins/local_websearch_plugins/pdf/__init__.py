"""Reads PDFs, and sets out the words of any page whose places are known, such as those from OCR.

`assembly` makes the document. It has `reading` ask PDFium for each page's words (`glyphs`, `words`,
`hidden`), rules (`graphics`) and fields (`annotations`). `pages` then groups the words into tables,
`lines`, `columns`, `paragraphs` and `headings`.

Each of those steps only moves words between groups, so a wrong guess changes how they are set out
and loses none. Distances are in ems of the text at hand unless named as points. Thresholds come
from the habits of typesetters, and `evals.documents` shows what changing one does.
"""
