"""Makes Markdown of words whose places on a page are known, from a PDF or from OCR.

`pages.py` runs the steps. Each step only moves words between groups, so a wrong guess changes how
they are set out and loses none. Distances are in ems of the text at hand unless named as points.
Thresholds come from the habits of typesetters, and `evals.documents` shows what changing one does.
"""
