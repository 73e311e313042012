"""Each source's size, age and progress."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from local_websearch.read.archives import missing
from local_websearch.store.additions import Addition
from local_websearch.store.sources import LibrarySource
from local_websearch.store.store import Store

State = Literal["ready", "adding", "unfinished", "failed"]
_NO_ADDITION = Addition(resumes=False, running=False, progress="", remark="")


@dataclass(frozen=True, kw_only=True)
class Standing:
    source: LibrarySource
    pages: int
    state: State
    progress: str
    """While it is being added."""
    remark: str


async def overview(store: Store) -> list[Standing]:
    additions, sizes = await store.additions.all(), await store.sources.sizes()
    standings = []
    for source in await store.sources.all():
        addition, file = additions.get(source.id, _NO_ADDITION), source.archive
        remark = addition.remark.removeprefix("failed: ")
        state: State = "ready" if source.completed_at and not addition.resumes else "unfinished"
        if addition.running:
            state = "adding"
        elif file and not await asyncio.to_thread(file.path.exists):
            state, remark = "failed", missing(file.path)
        elif remark != addition.remark:
            # What an earlier reading stored is as good as it was.
            was_read = source.completed_at is not None
            state, remark = (
                (state, f"the last reading failed: {remark}") if was_read else ("failed", remark)
            )
        standings.append(
            Standing(
                source=source,
                pages=file.pages if file else sizes.get(source.id, 0),
                state=state,
                progress=addition.progress if addition.running else "",
                remark=remark or (file.limitation if file else ""),
            )
        )
    return standings
