"""Lists the tables of any document, and answers SQL on them with SQLite, in a worker.

`finding` reads the tables out of the Markdown, `values` gives their columns types, and `queries`
makes the replies.
"""

import asyncio
from collections.abc import Sequence

from local_websearch import Document, TableEngine, TableReply, TableRequest, hookimpl


class Sqlite(TableEngine):
    name = "sqlite"

    async def answer(self, request: TableRequest, document: Document) -> TableReply:
        return await self.context.workers.run(_answer, request, document.content)

    async def advice(self, document: Document, offsets: Sequence[int]) -> str | None:
        from local_websearch_plugins.tables.finding import advice

        content = document.content
        lines = (content[content.rfind("\n", 0, at) + 1 : at + 200] for at in offsets)
        if not any("|" in line for line in (lines if offsets else [content])):
            return None
        return await asyncio.to_thread(advice, content, offsets)


def _answer(request: TableRequest, content: str) -> TableReply:
    from local_websearch_plugins.tables import queries

    return queries.answer(request, content)


@hookimpl
def register_table_engines() -> list[type[TableEngine]]:
    return [Sqlite]
