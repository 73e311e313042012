"""`login` and `logout`: the user gives a site's credentials here, never through a model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from local_websearch import Command, hookimpl

if TYPE_CHECKING:
    import typer


class Login(Command):
    name = "login"

    async def run(
        self,
        url: Annotated[str | None, typer.Argument(metavar="URL")] = None,
        header: Annotated[
            list[str] | None,
            typer.Option(
                metavar="NAME",
                help="Send this header. Its value is read from standard input. Repeatable.",
            ),
        ] = None,
        cookies: Annotated[
            Path | None,
            typer.Option(metavar="FILE", help="Take the host's cookies from a Netscape file."),
        ] = None,
        listing: Annotated[bool, typer.Option("--list", help="Show the saved logins.")] = False,
    ) -> None:
        """Sign in to a site in a browser window, or give a header or cookies for it."""
        import typer

        from local_websearch_plugins.commands import signing_in

        if listing:
            signing_in.show(self.context.logins)
        elif url is None:
            raise typer.BadParameter("give the site's URL, or --list")
        else:
            await signing_in.log_in(self.context.logins, url, header or (), cookies)


class Logout(Command):
    name = "logout"

    async def run(self, url: Annotated[str, typer.Argument(metavar="URL")]) -> None:
        """Forget a site's login, and the cached pages that were read with it."""
        from local_websearch_plugins.commands import signing_in

        await signing_in.log_out(self.context.logins, url)


@hookimpl
def register_commands() -> list[type[Command]]:
    return [Login, Logout]
