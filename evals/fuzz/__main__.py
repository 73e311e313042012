"""Runs each parser on seeded mutations of real samples, and reports each distinct fault once.

python -m evals.fuzz [TARGET ...] [--seconds 120] [--seed 0] [--save FOLDER]
python -m evals.fuzz --replay FILE

A fault is any exception but the API's own, a broken invariant, or a case that takes too long.
"""

import argparse
import faulthandler
import logging
import random
import signal
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from evals.fuzz.targets import TARGETS
from evals.table import print_table
from local_websearch import WebSearchError
from tests.support.loopback import stay_on_loopback

SLOW_SECONDS = 3  # Of CPU time. The largest sample takes a tenth of that.


class TooSlow(BaseException):
    """Not an `Exception`, which a parser might catch."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=120, help="of CPU time, for each target")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--save", type=Path, help="a folder for the input of each fault")
    parser.add_argument("--replay", type=Path, help="a saved input")
    given = parser.parse_args()
    stay_on_loopback()
    faulthandler.enable()
    logging.disable()
    if given.replay:
        target, _, name = given.replay.name.split("+", 2)
        TARGETS[target].check(name, given.replay.read_bytes())
        return
    signal.signal(signal.SIGPROF, interrupt)
    rows = [fuzz(target, given) for target in given.targets or TARGETS]
    print_table(("Target", "Samples", "Cases", "Read", "Refused", "Distinct faults"), rows)
    sys.exit(any(row[-1] for row in rows))


def interrupt(*_):
    raise TooSlow


def fuzz(title, given):
    target, faults = TARGETS[title], set()
    samples = target.samples()
    for sample in samples:  # Imports must not count as a slow case.
        with suppress(WebSearchError):
            target.check(*sample)
    cases, read, refused = 0, 0, 0
    end = time.process_time() + given.seconds
    while time.process_time() < end:
        cases += 1
        name, body = target.case(samples, random.Random(f"{given.seed} {cases}"))
        try:
            timed(target.check, name, body)
            read += 1
        except WebSearchError:
            refused += 1
        except (Exception, TooSlow) as error:  # noqa: BLE001
            if (fault := (type(error).__name__, place(error))) not in faults:
                faults.add(fault)
                file = f"{title}+{given.seed}-{cases}+{name}"
                print(file, *fault, ascii(str(error))[:100], flush=True)
                if given.save:
                    given.save.mkdir(exist_ok=True)
                    (given.save / file).write_bytes(body)
    return title, len(samples), cases, read, refused, len(faults)


def timed(check, name, body):
    signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
    try:
        check(name, body)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def place(error):
    """The last line of ours on the way to it."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if "local_websearch" in each.filename] or frames
    last = frames[-1] if isinstance(error, AssertionError) else ours[-1]
    return f"{'/'.join(Path(last.filename).parts[-2:])}:{last.lineno}"


if __name__ == "__main__":
    main()
