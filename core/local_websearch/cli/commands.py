"""The commands and their options. What each one does lives beside this file."""

from functools import partial
from importlib import metadata
from typing import Annotated

import typer
from typer import Argument, Option

from local_websearch.api.sources import DEFAULT_DELAY, DEFAULT_MAX_PAGES, SourceOptions
from local_websearch.cli import library, tools
from local_websearch.cli import setup as installation
from local_websearch.cli.plugin_commands import WithPluginCommands
from local_websearch.cli.serve import serve as run_server
from local_websearch.cli.setup import extras
from local_websearch.cli.terminal import configured, run
from local_websearch.config.settings import APP_NAME

cli = typer.Typer(
    cls=WithPluginCommands,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        # So that `--max_results`, as the tool spells it, works too.
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
profile_cli = typer.Typer(help="List, show and check profiles.", no_args_is_help=True)
library_cli = typer.Typer(help="Keep files and sites searchable offline.", no_args_is_help=True)
cache_cli = typer.Typer(help="Manage stored pages and searches.", no_args_is_help=True)
cli.add_typer(profile_cli, name="profile")
cli.add_typer(library_cli, name="library")
cli.add_typer(cache_cli, name="cache")

ProfileName = Annotated[
    str | None, Argument(metavar="[NAME|PATH]", help="The one in use if absent.")
]
Delay = Annotated[float, Option(min=0, help="Seconds between requests to a site.")]
Vectors = Annotated[bool, Option(help="Make vectors now, if the embedding model is installed.")]


@cli.callback(invoke_without_command=True)
def main(version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """Web search and page reading with no API key. With no command, serves MCP on stdio."""
    if version:
        typer.echo(f"{APP_NAME} {metadata.version(APP_NAME)}")
        raise typer.Exit


@cli.command()
def serve(
    http: Annotated[bool, Option("--http", help="Streamable HTTP on /mcp, not stdio.")] = False,
    host: Annotated[str, Option(help="127.0.0.1 if absent. Others need HTTP_AUTH_TOKEN.")] = "",
    port: Annotated[int | None, Option(min=1, max=65535, help="8000 if absent.")] = None,
) -> None:
    """Serve MCP."""
    if (host or port) and not http:
        raise typer.BadParameter("they need --http", param_hint="--host and --port")
    run_server((host or "127.0.0.1", port or 8000) if http else None)


for tool in (tools.search, tools.fetch, tools.status):
    cli.command()(tool)


@cli.command()
def setup(
    extra: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also this extra, such as ocr. Repeatable.")
    ] = None,
) -> None:
    """Install the models, the browser and whatever plugins need."""
    known = extras()
    if unknown := [name for name in extra or [] if name not in known]:
        problem = f"there is no extra {unknown[0]!r}; choose from {', '.join(known)}"
        raise typer.BadParameter(problem, param_hint="--extra")
    run(partial(installation.setup, extras=extra or []), download_models=True)


@cli.command()
def plugins() -> None:
    """List the installed plugins and their problems."""
    configured(installation.list_plugins)


@profile_cli.command("list")
def list_profiles() -> None:
    """List the profiles that have a name."""
    configured(installation.list_profiles)


@profile_cli.command("show")
def show_profile(name: ProfileName = None) -> None:
    """Print a profile, merged with those it extends."""
    configured(partial(installation.show, reference=name))


@profile_cli.command("check")
def check_profile(name: ProfileName = None) -> None:
    """Fail if a profile is invalid, or names a plugin that is missing, disabled or broken."""
    configured(partial(installation.check, reference=name))


@library_cli.command("add")
def add_sources(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="PATH|URL|github:OWNER/REPO|devdocs:SLUG|kiwix:NAME..."),
    ] = None,
    project: Annotated[
        list[str] | None,
        Option(metavar="DIR", help="Each direct dependency that is installed in this project."),
    ] = None,
    name: Annotated[str | None, Option(help="What `search --source` calls it.")] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out these paths of the folder or site. Repeatable."),
    ] = None,
    ignore: Annotated[
        bool | None,
        Option(help="Leave out what .gitignore names, and credentials. On unless switched off."),
    ] = None,
    crawl: Annotated[bool, Option("--crawl", help="Also the pages under a URL's path.")] = False,
    max_pages: Annotated[int | None, Option(min=1, help=f"{DEFAULT_MAX_PAGES} if absent.")] = None,
    delay: Delay = DEFAULT_DELAY,
    vectors: Vectors = True,
) -> None:
    """Add files, folders, sites, repositories, manuals or archives. Run it again to resume."""
    if not (sources := [*(sources or ()), *(f"project:{each}" for each in project or ())]):
        raise typer.BadParameter("give a source, or --project")
    if name is not None and len(sources) > 1:
        raise typer.BadParameter("it names one source, and several were given", param_hint="--name")
    options = SourceOptions(
        name=name, crawl=crawl, max_pages=max_pages, excluded=exclude, ignores=ignore
    )
    run(partial(library.add, given=sources, options=options, delay=delay, vectors=vectors))


@library_cli.command("catalog")
def search_catalogs(words: Annotated[list[str], Argument(metavar="WORDS...")]) -> None:
    """List the documentation sets and archives that can be added by name."""
    run(partial(library.catalog, words=" ".join(words)))


@library_cli.command("list")
def list_sources(source: Annotated[str | None, Argument(metavar="[NAME]")] = None) -> None:
    """List the sources, or the pages of one."""
    run(partial(library.list_pages, given=source) if source else library.list_sources)


@library_cli.command("refresh")
def refresh_sources(
    sources: Annotated[list[str] | None, Argument(metavar="[NAME|PATH|URL]...")] = None,
    delay: Delay = DEFAULT_DELAY,
    vectors: Vectors = True,
    force: Annotated[
        bool, Option("--force", help="Take what is there now, even where that looks like a loss.")
    ] = False,
) -> None:
    """Read what has changed in these sources, or in all."""
    run(partial(library.refresh, given=sources or [], delay=delay, vectors=vectors, force=force))


@library_cli.command("remove")
def remove_sources(sources: Annotated[list[str], Argument(metavar="NAME|PATH|URL...")]) -> None:
    """Forget sources and their stored pages. No file is deleted."""
    run(partial(library.remove, given=sources))


@cache_cli.command("clear")
def clear_cache() -> None:
    """Forget cached pages and searches. The library stays."""
    run(library.clear_cache)
