"""Web pages with their main text, from two public benchmarks."""

import gzip
import json

ARTICLES = "scrapinghub/article-extraction-benchmark", "4a3bc979f76c0df73cb95fe272e2fc1b96f9f010"
WCXB = "Murrough-Foley/web-content-extraction-benchmark", "c039d5ee9f5a3a984a0e167e63aacd04e76e78a9"


def articles(sources, _sample, target):
    """The half whose ids start with an even digit."""
    files = sources.github(*ARTICLES, r"LICENSE|ground-truth\.json|html/[02468ace].*")
    pages = [
        {
            "id": name,
            "url": truth.get("url") or "",
            "type": "article",
            "text": truth["articleBody"],
            "html": gzip.decompress(files[f"html/{name}.html.gz"]),
        }
        for name, truth in json.loads(files["ground-truth.json"]).items()
        if int(name[0], 16) % 2 == 0
    ]
    write_pages(target, "shingle", pages)
    (target / "LICENSE").write_bytes(files["LICENSE"])


def wcxb(sources, sample, target):
    types = {name: kind for kind, names in sample.items() for name in names}
    files = sources.github(*WCXB, rf"LICENSE|dev/(ground-truth|html)/({'|'.join(types)})\..*")
    pages = []
    for name, kind in types.items():
        record = json.loads(files[f"dev/ground-truth/{name}.json"])
        pages.append(
            {
                "id": name,
                "url": record.get("url") or "",
                "type": kind,
                "text": record["ground_truth"].get("main_content") or "",
                "html": gzip.decompress(files[f"dev/html/{name}.html.gz"]),
            }
        )
    write_pages(target, "word", pages)
    (target / "LICENSE").write_bytes(files["LICENSE"])


def write_pages(folder, metric, pages):
    """As `evals.material.labelled_pages` reads them."""
    (folder / "html").mkdir(parents=True)
    for page in pages:
        (folder / "html" / f"{page['id']}.html.gz").write_bytes(gzip.compress(page.pop("html"), 6))
    truth = {"metric": metric, "pages": sorted(pages, key=lambda page: page["id"])}
    (folder / "truth.json").write_text(json.dumps(truth), "utf-8")
