"""Builds the evals' data from its public sources, in EVAL_DATA or else .eval-data."""

import argparse
import sys
from subprocess import CalledProcessError

from evals.data.building import SETS, build, sample_of
from evals.data.fingerprints import fingerprint
from evals.data.sources import Sources
from evals.material import data_folder


def main():
    parser = argparse.ArgumentParser(prog="python -m evals.data", description=__doc__)
    parser.add_argument(
        "sets", nargs="*", metavar="SET", help=f"all of {', '.join(SETS)} if absent"
    )
    parser.add_argument("--github", default=Sources.github_url, metavar="URL", help="a mirror")
    parser.add_argument("--scifact", default=Sources.scifact_url, metavar="URL", help="a mirror")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"there is no set {min(unknown)!r}; choose from {', '.join(SETS)}")
    sources, failed = Sources(options.github.rstrip("/"), options.scifact), False
    print(f"In {data_folder()}:", flush=True)
    for name in options.sets or SETS:
        try:
            found = fingerprint(build(name, data_folder(), sources, sample_of(name)))
        except (OSError, ValueError, KeyError, CalledProcessError) as error:
            failed = True
            cause = f"its source has no {error}" if isinstance(error, KeyError) else error
            line = f"fail  {name}: {cause}"
        else:
            line = f"ok    {name}: the same as the figures were measured on"
            if found != SETS[name].measured:
                line = f"warn  {name}: not quite what the figures were measured on ({found})"
        print(line, flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
