"""The variants of the game. Each is one module here, and one entry of `VARIANTS`."""

from scc_env.checks import one_of
from scc_env.variants import checkup, match, night, pot, race, solo
from scc_env.variants.base import Variant

VARIANTS: dict[str, Variant] = {
    variant.name: variant
    for variant in (
        pot.POT,
        solo.SOLO,
        match.MATCH,
        race.RACE,
        night.NIGHT,
        checkup.CHECKUP,
    )
}


def variant_named(name: str, what: str = "the env") -> Variant:
    """The variant with this short name or env id."""
    names = {alias: each for each in VARIANTS.values() for alias in (each.env_id, each.name)}
    return names[one_of(what, str(name).removeprefix("scc_env:"), list(names))]
