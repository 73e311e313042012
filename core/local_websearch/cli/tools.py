"""`search`, `fetch` and `status`: the tools, with their arguments as options."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from local_websearch.api.errors import WebSearchError
from local_websearch.app.application import Application
from local_websearch.cli.terminal import FAILURE, SUCCESS, WRONG_USAGE, Terminal, run
from local_websearch.fetch.views import PastTheEndError
from local_websearch.search.model import UnknownSourceError
from local_websearch.serve.arguments import ArgumentError
from local_websearch.serve.replies import Reply

_USAGE_ERRORS = (ArgumentError, PastTheEndError, UnknownSourceError)

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Format = Annotated[str | None, Option("--format", help="text or json.")]
Date = Annotated[str | None, Option(metavar="YYYY-MM-DD", help="That day is included.")]


def _repeatable(*names: str, metavar: str, about: str) -> Any:
    return Option(*names, metavar=metavar, help=f"{about} Repeatable.")


def search(
    query: Annotated[list[str], Argument(metavar="QUERY")],
    queries: Annotated[
        list[str] | None, _repeatable("--queries", metavar="QUERY", about="Another wording.")
    ] = None,
    max_results: Annotated[str | None, Option(metavar="N", help="1 to 20; 5 if absent.")] = None,
    page: Annotated[str | None, Option(metavar="N", help="1 to 5.")] = None,
    source: Annotated[
        str | None, Option(help="all, web, library or a library source's name.")
    ] = None,
    strategy: Annotated[str | None, Option(help="fallback, aggregate or auto.")] = None,
    domain: Annotated[str | None, Option(help="Only this host and its subdomains.")] = None,
    include_domains: Annotated[
        list[str] | None,
        _repeatable(
            "--include-domains", "--include-domain", metavar="HOST[/PATH]", about="Only here."
        ),
    ] = None,
    exclude_domains: Annotated[
        list[str] | None,
        _repeatable(
            "--exclude-domains", "--exclude-domain", metavar="HOST[/PATH]", about="Never here."
        ),
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Read the top pages and quote them.")] = False,
    category: Annotated[str | None, Option(help="any, news, papers or code.")] = None,
    time_range: Annotated[str | None, Option(help="any, day, week, month or year.")] = None,
    start_date: Date = None,
    end_date: Date = None,
    language: Annotated[str | None, Option(help="Such as tr or de-DE.")] = None,
    reply_format: Format = None,
    as_json: Json = False,
) -> None:
    """Search the web, or the library."""
    _call(
        "web_search",
        query=" ".join(query),
        queries=queries,
        max_results=max_results,
        page=page,
        source=source,
        strategy=strategy,
        domain=domain,
        include_domains=include_domains,
        exclude_domains=exclude_domains,
        deep=deep,
        category=category,
        time_range=time_range,
        start_date=start_date,
        end_date=end_date,
        language=language,
        format="json" if as_json else reply_format,
    )


def fetch(
    url: Annotated[list[str] | None, Argument(metavar="URL...")] = None,
    urls: Annotated[
        list[str] | None, _repeatable("--urls", metavar="URL", about="Another page.")
    ] = None,
    query: Annotated[str | None, Option(help="Only the excerpts that bear on this.")] = None,
    find: Annotated[str | None, Option(help="Where this exact text occurs.")] = None,
    view: Annotated[
        str | None, Option(help="page, section, outline, links, sitemap, image or tables.")
    ] = None,
    sql: Annotated[str | None, Option(help="One SELECT over the tables t1, t2...")] = None,
    start_index: Annotated[str | None, Option(metavar="N", help="Character offset.")] = None,
    max_length: Annotated[str | None, Option(metavar="N", help="All if absent.")] = None,
    mode: Annotated[str | None, Option(help="auto, full, render or raw.")] = None,
    include_links: Annotated[
        str | None, Option(metavar="BOOL", help="false leaves out link and image addresses.")
    ] = None,
    actions: Annotated[
        list[str] | None,
        _repeatable(
            "--actions", "--action", metavar="STEP", about="click: TEXT, scroll: N or wait: TEXT."
        ),
    ] = None,
    force_refresh: Annotated[bool, Option("--force-refresh", help="Download again.")] = False,
    output: Annotated[Path | None, Option(dir_okay=False, help="Save the image here.")] = None,
    reply_format: Format = None,
    as_json: Json = False,
) -> None:
    """Print whole pages as Markdown."""
    _call(
        "fetch_content",
        output,
        url=url,
        urls=urls,
        query=query,
        find=find,
        view=view,
        sql=sql,
        start_index=start_index,
        max_length=max_length,
        mode=mode,
        include_links=include_links,
        actions=actions,
        force_refresh=force_refresh,
        format="json" if as_json else reply_format,
    )


def status(as_json: Annotated[bool, Option("--json", hidden=True)] = False) -> None:
    """Print what server_status reports, as JSON."""
    _call("server_status")


def _call(tool: str, output: Path | None = None, /, **arguments: Any) -> None:
    async def command(app: Application, terminal: Terminal) -> int:
        reply = await app.tools.reply(tool, arguments, whole_pages=True)
        as_json = str(arguments.get("format")).lower() == "json"
        (terminal.show if reply.error is None or as_json else terminal.complain)(reply.text)
        if reply.error is not None:
            return WRONG_USAGE if isinstance(reply.error, _USAGE_ERRORS) else FAILURE
        _save_images(reply, output, terminal)
        return SUCCESS

    run(command)


def _save_images(reply: Reply, output: Path | None, terminal: Terminal) -> None:
    if output is None:
        if reply.images:
            terminal.complain("The reply has an image: --output FILE saves it.")
        return
    if not reply.images:
        raise WebSearchError(f"There is no image to save as {output}; --view image makes one.")
    for number, image in enumerate(reply.images, 1):
        path = output if number == 1 else output.with_stem(f"{output.stem}-{number}")
        try:
            path.write_bytes(image.data)
        except OSError as error:
            raise WebSearchError(f"Could not save {path}: {error.strerror}") from error
        terminal.complain(f"Saved {path} ({image.media_type}).")
