"""Solves from cold: a new process each time, with Python's start and the imports."""

from benchmarks.measuring import Cost, command, from_cold, is_quick, show, spread

DEFAULTS: list[tuple[str, dict[str, object]]] = [
    ("", {}),
    ("", {"reroll": "either"}),
    ("Match", {}),
    ("Race", {}),
    ("Night", {}),
]
LIMITS: list[tuple[str, dict[str, object]]] = [
    ("", {"players": 20}),
    ("", {"players": 20, "ties": "playoff"}),
    ("Match", {"rounds": 20}),
    ("Race", {"target": 100}),
    ("Night", {"players": 6, "pots": 20}),
]


def report(work: str, costs: list[Cost]) -> None:
    times, sizes = zip(*costs, strict=True)
    show(work, f"{spread(times, '.1f')} s, {max(sizes):.0f} MB")


def main() -> None:
    quick = is_quick()
    repeats = range(1 if quick else 3)
    for name, settings in DEFAULTS if quick else DEFAULTS + LIMITS:
        make = f"gymnasium.make('ShipCaptainCrew{name}-v0', **{settings!r})"
        code = f"import gymnasium, scc_agents; scc_agents.solve({make})"
        words = [name.lower() or "pot", *(f"{key}={value}" for key, value in settings.items())]
        report(", ".join(words), [from_cold("-c", code) for _ in repeats])
    for name in "Race", "Night":
        make = f"gymnasium.make('ShipCaptainCrew{name}-v0')"
        code = f"import gymnasium, scc_agents; scc_agents.distribution('random', {make})"
        report(f"distribution, {name.lower()}", [from_cold("-c", code) for _ in repeats])
    position = ("--cargo", "8", "--rolls-left", "1", "--point", "8", "--after", "2")
    report("scc-advise", [command("scc-advise", *position) for _ in repeats])


if __name__ == "__main__":
    main()
