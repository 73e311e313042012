"""Decides who is asked, and how. Pure."""

from collections.abc import Collection
from dataclasses import dataclass

from local_websearch.config.profile import DEFAULT_INTENT, Intent, Profile, Strategy
from local_websearch.search.model import Plan


@dataclass(frozen=True)
class ProviderNames:
    """The providers that may be asked, in configured order."""

    all: tuple[str, ...]
    specialists: frozenset[str] = frozenset()
    reserves: tuple[str, ...] = ()

    @property
    def general(self) -> list[str]:
        return [name for name in self.all if name not in self.specialists]


def plan(
    strategy: Strategy,
    intent: str | None,
    profile: Profile,
    providers: ProviderNames,
    resting: Collection[str] = (),
) -> Plan:
    rules = profile.intent(intent or DEFAULT_INTENT)
    if strategy != "auto":
        rules = Intent(execution=strategy, cache_ttl=rules.cache_ttl)
    preferred = [name for name in rules.prefer if name in providers.all]
    # With only specialists to ask, they are the general engines.
    general = providers.general or list(providers.all)
    candidates = list(dict.fromkeys([*preferred, *general]))

    def roles(awake: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        primaries = awake[: rules.primaries] if rules.execution == "aggregate" else awake
        if not set(primaries) & set(general):
            primaries = primaries + [name for name in awake if name in general][:1]
        spare = [name for name in providers.all if name in awake and name not in primaries]
        return tuple(primaries), tuple(spare)

    primaries, secondaries = roles([name for name in candidates if name not in resting])
    return Plan(
        strategy=strategy,
        execution=rules.execution,
        intent=intent,
        profile=profile.name,
        primaries=primaries,
        secondaries=secondaries,
        resting=tuple(name for name in candidates if name in resting),
        reserves=providers.reserves,
        usual=roles(candidates),
        cache_ttl=rules.cache_ttl,
    )
