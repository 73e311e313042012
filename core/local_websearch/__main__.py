"""The `local-websearch-mcp` command."""

import gc
import sys


def main() -> None:
    # An MCP client's start is timed, so it does not pay for the command-line parser.
    if sys.argv[1:] in ([], ["serve"]):
        from local_websearch.cli.serve import serve

        serve()
    # What is imported is no garbage, and scanning it would be a tenth of a short command's time.
    gc.disable()
    from local_websearch.cli.commands import cli

    gc.freeze()
    gc.enable()
    # On Windows Typer would expand `%VARIABLES%` and globs in every argument, a query included.
    cli(prog_name="local-websearch-mcp", windows_expand_args=False)


if __name__ == "__main__":
    main()
