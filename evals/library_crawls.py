"""Builds one manual with five site generators, and crawls each from its front page and from a leaf.

python -m evals.library_crawls TOOLS

TOOLS is a folder where `npm install vitepress @docusaurus/core @docusaurus/preset-classic react
react-dom` has been run. `sphinx-build`, `mkdocs` and `mdbook` must be on the PATH. The built sites
stay in TOOLS/sites.
"""

import mimetypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from evals.table import print_table
from tests.support.command import environment, run
from tests.support.site import Reply, Site

PAGES = (
    "index", "install", "guide/anchors", "guide/winches", "guide/rigging/mast",
    "guide/rigging/stays", "reference/knots", "reference/flags",
)  # fmt: skip
TEXT = "This page explains the {0} of a small boat, and what the crew checks before leaving port."
NODE = "../../node_modules/.bin"


def main():
    tools, rows = Path(sys.argv[1]).resolve(), []
    for generator in (sphinx, mkdocs, docusaurus, vitepress, mdbook):
        folder = tools / "sites" / generator.__name__
        files, command, leaf = generator()
        if not (folder / "out/index.html").exists():
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            subprocess.run(command.split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with Site({"*": lambda seen, built=folder / "out": serve(built, seen.path)}) as site:
            for start, path in (("front page", ""), ("leaf", leaf)):
                found, advice = crawl(f"{site.url}/manual/{path}")
                then = f"{advice.removeprefix(site.url)}: {crawl(advice)[0]}" if advice else ""
                rows.append((generator.__name__, start, f"{found} of {len(PAGES)}", then))
    print_table(("Built with", "From", "Pages found", "Address given, and pages found there"), rows)


def crawl(url):
    """Return how many of the manual's pages were stored, and the address that was advised."""
    with tempfile.TemporaryDirectory() as home:
        env = environment(home)
        said = run("library", "add", "--crawl", "--delay", "0", "--name", "m", url, env=env).stdout
        listed = run("library", "list", "m", env=env).stdout.splitlines()[1:]
    # A generator's copies of the text, such as its sources or a page for printing, do not count.
    pages = [line for line in listed if not re.search(r"_sources/|print\.html", line)]
    found = sum(any(title(name) in line for line in pages) for name in PAGES[1:])
    found += any(re.search(r"/manual/(index\.html)?\t", line) for line in pages)  # By its address.
    return found, advice[1] if (advice := re.search(r"add (\S+) for those", said)) else None


def serve(built, path):
    """Answer as a static host does, with the site under `/manual/` and no sitemap of its own."""
    if not path.startswith("/manual/"):
        return Reply("Not found", 404)
    if (file := built / path.removeprefix("/manual/")).is_dir() and not path.endswith("/"):
        return Reply("", 301, headers={"Location": f"{path}/"})
    for each in (file, file / "index.html", Path(f"{file}.html")):
        if each.is_file():
            return Reply(each.read_bytes(), media_type=mimetypes.guess_type(each)[0])
    return Reply("Not found", 404)


def title(name):
    return f"About {name.rpartition('/')[2]}"


def markdown(folder):
    return {f"{folder}/{name}.md": f"# {title(name)}\n\n{TEXT.format(name)}\n" for name in PAGES}


def sphinx():
    files = {f"{name}.rst": f"{title(name)}\n{'=' * 20}\n\n{TEXT.format(name)}\n" for name in PAGES}
    files["index.rst"] += "\n.. toctree::\n\n" + "".join(f"   {name}\n" for name in PAGES[1:])
    command = "sphinx-build -q . out"
    return files | {"conf.py": "project = 'Boats'"}, command, "guide/rigging/mast.html"


def mkdocs():
    files = markdown("docs") | {"mkdocs.yml": "site_name: Boats\nsite_dir: out"}
    return files, "mkdocs build -q", "guide/rigging/mast/"


def docusaurus():
    config = (
        "module.exports = {title: 'Boats', url: 'https://boats.example', baseUrl: '/manual/',"
        " presets: [['classic', {docs: {routeBasePath: '/'}, blog: false}]]};"
    )
    files = markdown("docs") | {"docusaurus.config.js": config, "package.json": "{}"}
    return files, f"{NODE}/docusaurus build --no-minify --out-dir out", "guide/rigging/mast"


def vitepress():
    sidebar = ", ".join(f"{{text: '{title(name)}', link: '/{name}'}}" for name in PAGES)
    config = (
        "export default {base: '/manual/', srcDir: 'docs', outDir: 'out',"
        f" themeConfig: {{sidebar: [{sidebar}]}}}}"
    )
    files = markdown("docs") | {".vitepress/config.mjs": config}
    return files, f"{NODE}/vitepress build", "guide/rigging/mast.html"


def mdbook():
    summary = "".join(f"- [{title(name)}]({name}.md)\n" for name in PAGES)
    files = markdown("src") | {"src/SUMMARY.md": summary, "book.toml": '[book]\ntitle = "Boats"'}
    return files, "mdbook build -d out", "guide/rigging/mast.html"


if __name__ == "__main__":
    main()
