"""`profile list`, `show` and `check`."""

from collections.abc import Iterator

import yaml

from local_websearch.config.profile import EVERY_OTHER
from local_websearch.config.profile_file import KeyPath, ProfileError
from local_websearch.host.configuration import Configuration
from local_websearch.host.registry import PROFILE_KINDS
from local_websearch.serve.cli.running import FAILURE, SUCCESS
from local_websearch.serve.cli.terminal import Terminal


def list_profiles(configuration: Configuration, terminal: Terminal) -> int:
    rows = []
    for name in sorted(configuration.profiles.by_name):
        try:
            description = configuration.profiles.load(name).description
        except ProfileError as error:
            description = f"invalid: {error}"
        in_use = name == configuration.settings.profile.lower()
        rows.append((name, "yes" if in_use else "", description))
    terminal.table(("name", "in use", "description"), rows)
    return SUCCESS


def show(configuration: Configuration, terminal: Terminal, reference: str | None) -> int:
    profile = configuration.profiles.load(reference or configuration.settings.profile)
    data = profile.model_dump(mode="json", by_alias=True, exclude={"extends"})
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True)
    terminal.say(text.rstrip())
    return SUCCESS


def check(configuration: Configuration, terminal: Terminal, reference: str | None) -> int:
    reference = reference or configuration.settings.profile
    problems = absent_plugins(configuration, reference)
    for problem in problems:
        terminal.complain(problem)
    if not problems:
        terminal.say(f"ok: profile {configuration.profiles.load(reference).name}")
    return FAILURE if problems else SUCCESS


def absent_plugins(configuration: Configuration, reference: str) -> list[str]:
    """Each plugin that the profile names and cannot have, with the place that names it."""
    lineage, registry = configuration.profiles.lineage(reference), configuration.registry
    problems: dict[tuple[str, str], str] = {}
    for kind, path, names in _named(configuration, reference):
        for index, name in enumerate(names):
            if name != EVERY_OTHER and name not in registry.classes[kind]:
                file = next((each for each in lineage if path in each.lines), lineage[0])
                cause = f"{'.'.join(map(str, path))}: {name} is {registry.why_absent(name)}"
                problems.setdefault((kind, name), f"{file.where(*path, index)}: {cause}")
    for name in configuration.profiles.load(reference).options:
        if not any(name in plugins for plugins in registry.classes.values()):
            file = next(each for each in lineage if ("options", name) in each.lines)
            cause = f"options: {name} is {registry.why_absent(name)}"
            problems["options", name] = f"{file.where('options', name)}: {cause}"
    return list(problems.values())


def _named(
    configuration: Configuration, reference: str
) -> Iterator[tuple[str, KeyPath, tuple[str, ...]]]:
    profile = configuration.profiles.load(reference)
    for kind in PROFILE_KINDS:
        yield kind, (kind,), getattr(profile, kind)
    yield "providers", ("specialists",), profile.specialists
    yield "providers", ("reserves",), profile.reserves
    for name, intent in profile.intents.items():
        yield "providers", ("intents", name, "prefer"), intent.prefer
