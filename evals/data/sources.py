"""Downloads from the places where the data sets are published."""

import re
import shutil
import tarfile
from dataclasses import dataclass
from urllib.request import urlopen

from evals.answers.questions import unpacked


@dataclass(frozen=True)
class Sources:
    github_url: str = "https://github.com"
    scifact_url: str = "https://scifact.s3-us-west-2.amazonaws.com/release/latest/data.tar.gz"

    def github(self, repository, commit, pattern):
        """One request for a whole commit: hundreds, one a file, would meet GitHub's limit."""
        return files_in(f"{self.github_url}/{repository}/archive/{commit}.tar.gz", pattern)

    def debian(self, package):
        """The folder in which the package lies unpacked."""
        if not shutil.which("apt-get"):
            raise OSError(f"{package} needs the apt-get of Debian 12, if only in a container")
        return unpacked(package)


def files_in(url, pattern):
    """The files of a .tar.gz whose paths, under its top folder, match. None touches the disk."""
    wanted, files = re.compile(pattern), {}
    try:
        with urlopen(url, timeout=60) as reply, tarfile.open(fileobj=reply, mode="r|gz") as archive:
            for member in archive:
                path = member.name.partition("/")[2]
                if member.isfile() and wanted.fullmatch(path):
                    files[path] = archive.extractfile(member).read()
    except (OSError, tarfile.TarError) as error:
        raise OSError(f"{url}: {error}") from error
    return files
