"""Decides who is asked, and how. Pure."""

from collections.abc import Collection
from dataclasses import dataclass

from local_websearch.config.profile import DEFAULT_INTENT, Intent, Profile
from local_websearch.search.model import Plan, Strategy


@dataclass(frozen=True)
class Roster:
    """The providers that may be asked, in configured order. Nothing else ever is."""

    names: tuple[str, ...]
    specialists: frozenset[str] = frozenset()

    @property
    def general(self) -> list[str]:
        return [name for name in self.names if name not in self.specialists]


def plan(
    strategy: Strategy,
    intent: str | None,
    profile: Profile,
    roster: Roster,
    resting: Collection[str] = (),
) -> Plan:
    rules = profile.intent(intent or DEFAULT_INTENT)
    if strategy != "auto":
        rules = Intent(execution=strategy, cache_ttl=rules.cache_ttl)
    preferred = [name for name in rules.prefer if name in roster.names]
    # With only specialists to ask, they are the general engines.
    general = roster.general or list(roster.names)
    candidates = list(dict.fromkeys([*preferred, *general]))
    awake = [name for name in candidates if name not in resting]

    aggregate = rules.execution == "aggregate"
    primaries = awake[: rules.primaries] if aggregate else awake
    if not set(primaries) & set(general):
        primaries += [name for name in awake if name in general][:1]
    spare = [name for name in roster.names if name in awake and name not in primaries]
    return Plan(
        strategy=strategy,
        execution=rules.execution,
        intent=intent,
        profile=profile.name,
        primaries=tuple(primaries),
        secondaries=tuple(spare),
        resting=tuple(name for name in candidates if name in resting),
        cache_ttl=rules.cache_ttl,
    )
