"""The `local-websearch-mcp` command."""

import sys


def main() -> None:
    # An MCP client's start is timed, so it does not pay for the command-line parser.
    if sys.argv[1:] in ([], ["serve"]):
        from local_websearch.serve.server import serve

        serve()
    from local_websearch.serve.cli.commands import cli

    cli(prog_name="local-websearch-mcp")


if __name__ == "__main__":
    main()
