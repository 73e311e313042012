"""What `connect` and `disconnect` do, from choosing the clients to the last line they print."""

import asyncio
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from local_websearch import Tools, WebSearchError
from local_websearch_plugins.commands.connect import server, skill
from local_websearch_plugins.commands.connect.clients import ENTRY, Client, known_clients
from local_websearch_plugins.commands.connect.entries import (
    Change,
    Outcome,
    is_ours,
    launch_of,
    settings_of,
)
from local_websearch_plugins.commands.connect.files import LeftAloneError, as_text
from local_websearch_plugins.commands.connect.server import Launch
from local_websearch_plugins.commands.report import Report


def connect(names: Sequence[str], tools: Tools, *, dry_run: bool, with_skill: bool) -> int:
    known, launch, report = _known(), server.this_installation(), Report()
    chosen = _named(names, known) if names else _found(known, asks=not dry_run)
    written: list[Launch] = []
    for client in chosen:
        with _failing_alone(report, client, _by_hand(client, launch)):
            change = Change.adding(client, launch)
            _add(change, report, launch, dry_run=dry_run)
            if (started := launch_of(change.entry_in(change.after))) not in written:
                written.append(started)
    if with_skill:
        _add_skills(chosen, launch, report, dry_run=dry_run)
    for started in () if dry_run else written:
        asyncio.run(_prove(started, tools if started == launch else None, report))
    if written and server.is_in_a_cache(Path(sys.prefix)):
        detail = "it runs from a cache, and clients will lose it when that is cleaned"
        report.say("warn", "server", detail, "install it with `uv tool install`, and connect again")
    if written and not dry_run and not report.failed:
        typer.echo("Restart a client that is running, so that it reads its settings again.")
    return int(report.failed)


def disconnect(names: Sequence[str]) -> int:
    known, report = _known(), Report()
    chosen = _named(names, known) or [client for client in known if client.is_installed]
    for client in chosen:
        with _failing_alone(report, client, f"remove {ENTRY} from it yourself, if it is there"):
            change = Change.removing(client)
            if change.is_needed:
                report.say("ok", client.title, _done(change, change.make(), "removed from"))
            elif change.entry_in(change.before):
                detail = f"the {ENTRY} in {change.before.path} is another server, so it stays"
                report.say("warn", client.title, detail)
            else:
                report.say("ok", client.title, "not connected")
    # Several clients read one folder of skills.
    in_use = {client.skills for client in known if client not in chosen and _is_connected(client)}
    for client in chosen if names else known:
        with _failing_alone(report, client, "remove the skill's folder yourself"):
            if client.skills and client.skills not in in_use and skill.remove(client.skills):
                report.say("ok", "skill", f"removed {skill.file_in(client.skills)}")
    if not chosen:
        typer.echo("No client was found.")
    return int(report.failed)


# Choosing the clients.


def _known() -> list[Client]:
    return known_clients(Path.home(), os.environ, sys.platform)


def _named(names: Sequence[str], known: Sequence[Client]) -> list[Client]:
    by_name = {client.name: client for client in known}
    wanted = dict.fromkeys(" ".join(names).lower().replace(",", " ").split())
    if unknown := [name for name in wanted if name not in by_name]:
        raise typer.BadParameter(f"{unknown[0]!r} is not one of {', '.join(by_name)}")
    return [by_name[name] for name in wanted]


def _found(known: Sequence[Client], *, asks: bool) -> list[Client]:
    """Find the installed clients, and ask which of them to connect."""
    found = [client for client in known if client.is_installed]
    names = [client.name for client in found]
    if not found:
        entry = as_text(Path("mcp.json"), _snippet(known[0], server.this_installation()))
        typer.echo(f"Most clients take this entry:\n{entry}")
        raise WebSearchError(
            f"No client was found. Name one of {', '.join(client.name for client in known)}."
        )
    typer.echo(f"Found: {', '.join(names)}")
    while asks:
        try:
            answer = input("Connect them? [Y/n, or some of the names] ").strip().lower()
        except EOFError:
            typer.echo()
            raise WebSearchError(
                f"Nobody answered, so nothing was changed. Name them: connect {' '.join(names)}"
            ) from None
        if answer in ("", "y", "yes", "all"):
            break
        try:
            return [] if answer in ("n", "no", "none") else _named([answer], known)
        except typer.BadParameter as error:
            typer.echo(error.message)
    return found


def _is_connected(client: Client) -> bool:
    with suppress(LeftAloneError, OSError):
        return is_ours(settings_of(client).get(client.key, ENTRY))
    return False


# The steps of `connect`.


def _add(change: Change, report: Report, launch: Launch, *, dry_run: bool) -> None:
    client, path, old = change.client, change.before.path, change.entry_in(change.before)
    if not change.is_needed:
        report.say("ok", client.title, f"connected already, in {path}")
    elif dry_run and change.command:
        report.say("ok", client.title, f"would run {shlex.join(change.command)}")
    elif dry_run:
        entry = as_text(path, _snippet(client, launch))
        report.say("ok", client.title, f"would {'update' if old else 'add to'} {path}:\n{entry}")
    elif (outcome := change.make()).is_seen:
        report.say("ok", client.title, _done(change, outcome, "updated in" if old else "added to"))
    else:
        detail = f"`{client.program}` reported success, but {path} does not show {ENTRY}"
        fix = f"if {client.title} does not list it, {_by_hand(client, launch)}"
        report.say("warn", client.title, detail, fix)
    if old and (old.get("enabled") is False or old.get("disabled") is True):
        report.say("warn", client.title, f"{ENTRY} is switched off there", "switch it on")


def _add_skills(
    clients: Sequence[Client], launch: Launch, report: Report, *, dry_run: bool
) -> None:
    for client in clients:
        if client.skills is None:
            report.say("warn", client.title, "no folder of skills is known, so it gets none")
    for folder, client in {each.skills: each for each in clients if each.skills}.items():
        with _failing_alone(report, client, "move it away, and connect again"):
            is_new = skill.install(folder, launch, dry_run=dry_run)
            verb = ("would write" if dry_run else "wrote") if is_new else "installed already, as"
            report.say("ok", "skill", f"{verb} {skill.file_in(folder)}")


async def _prove(launch: Launch, tools: Tools | None, report: Report) -> None:
    """Start what an entry says. With `tools`, say too how it differs from the server here."""
    command = shlex.join(launch.command)
    try:
        proof = await server.prove(launch)
    except WebSearchError as error:
        detail = f"{command} does not work as a client would start it: {error}"
        report.say("fail", "server", detail, f"see `{server.PROGRAM} doctor`, and connect again")
        return
    report.say("ok", "server", f"{command} starts, and offers {', '.join(proof.tools)}")
    unseen: list[str] = []
    if tools:
        with suppress(WebSearchError):  # The shell's own profile may be invalid.
            unseen = list(server.only_in_the_shell(await tools.call("server_status"), proof.status))
    if unseen:
        detail = f"a client may not pass on what your shell sets: {', '.join(unseen)}"
        report.say(
            "warn", "settings", detail, f"set it in {proof.status['config']['settingsFile']}"
        )
    elif server.lacks_models(proof.status):
        detail = "not installed, so the server will download them when it is first used"
        report.say("warn", "models", detail, f"run `{server.PROGRAM} setup`")


# Wording.


@contextmanager
def _failing_alone(report: Report, client: Client, fix: str) -> Iterator[None]:
    """Report one client's failure, so that the others go on."""
    try:
        yield
    except (LeftAloneError, OSError) as error:
        report.say("fail", client.title, f"{error}, so it was left alone", fix)


def _done(change: Change, outcome: Outcome, verb: str) -> str:
    by = f" by `{change.client.program}`" if outcome.by_command else ""
    backup = f"; the old file is {outcome.backup.name}" if outcome.backup else ""
    return f"{ENTRY} was {verb} {change.before.path}{by}{backup}"


def _by_hand(client: Client, launch: Launch) -> str:
    return f"add this yourself:\n{as_text(client.files[0], _snippet(client, launch))}"


def _snippet(client: Client, launch: Launch) -> dict[str, object]:
    return {client.key: {ENTRY: client.entry(launch)}}
