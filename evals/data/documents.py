"""PDFs with their labels: the tables of ICDAR 2013, and READoc's Markdown."""

import json

ICDAR = "tabulapdf/tabula-java", "f4c094e69b960ce63be6f0b7bca60c92ebcb6665"
READOC = "icip-cas/READoc"
READOC_COMMITS = (
    "c7bcb78c83bffb2ecf44435f89e1b7b1d5c24c67",
    "f4286ef04115187ab817bacb77a596e215b84000",
    "c9f57c06932e750d9dfb92df3d6ecbbb544f389d",
)
"""Its samples were moved and added to, and each of ours is in one of these."""


def pdfs(sources, sample, target):
    found = sources.github(*ICDAR, r".*/icdar2013-dataset/.*(\.pdf|-str\.xml)")
    for commit in READOC_COMMITS:
        found |= sources.github(READOC, commit, r"data(_sample)?/.*\.(pdf|md)")
    files = {path.rpartition("/")[2]: content for path, content in found.items()}
    target.mkdir()
    index = []
    for suite, names in sample.items():
        for name in names:
            if suite == "icdar2013":
                stem, truths = name, {f"{name}.xml": f"{name}-str.xml"}
                if name.endswith("a"):  # Such a document has a second accepted reading.
                    truths[f"{name}-2.xml"] = f"{name[:-1]}b-str.xml"
            else:
                stem = name.partition("-")[2]
                truths = {f"{name}.md": f"{stem}.md"}
            for ours, theirs in {f"{name}.pdf": f"{stem}.pdf", **truths}.items():
                (target / ours).write_bytes(files[theirs])
            index.append({"id": name, "suite": suite, "truth": list(truths)})
    (target / "index.json").write_text(json.dumps(index), "utf-8")
