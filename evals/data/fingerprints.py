"""A short hash of what a data set says, whatever its packing and white space."""

import hashlib
import json
import tarfile

from evals.material import read

PAGE_FIELDS = ("id", "url", "type", "text")
"""What training and F1 read."""


def fingerprint(paths):
    digest = hashlib.sha256()
    for path in paths:
        for part in _parts(path):
            digest.update(part if isinstance(part, bytes) else json.dumps(_plain(part)).encode())
    return digest.hexdigest()[:12]


def _parts(path):
    if (path / "truth.json").is_file():
        for page in json.loads(read(path / "truth.json"))["pages"]:
            yield [page[field] for field in PAGE_FIELDS]
            yield read(path / "html" / f"{page['id']}.html.gz")
    elif path.is_dir():
        yield from (read(file) for file in sorted(path.iterdir()) if file.name != "index.json")
    elif path.suffix == ".xz":
        with tarfile.open(path) as archive:
            files = {each.name: archive.extractfile(each).read() for each in archive}
        for name in sorted(files):
            yield from (name, files[name])
    else:
        yield from map(json.loads, read(path).splitlines())


def _plain(value):
    if isinstance(value, dict):
        return [[key, _plain(value[key])] for key in sorted(value)]
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.split() if isinstance(value, str) else value
