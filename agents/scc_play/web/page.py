"""Assembling the page from its templates, styles, script and data."""

import re
from dataclasses import replace
from graphlib import TopologicalSorter
from importlib.resources import files

import jinja2

from scc_agents.io.output import MARK
from scc_env import bots
from scc_env.checks import InputError
from scc_env.engine.table_setup import make_table
from scc_env.game.rules import CARGOES, CREW, FACES
from scc_env.settings import HOUSE_RULES, TIES
from scc_env.table import Table
from scc_env.variants.pot import POT
from scc_play.advice.card import make_card
from scc_play.advice.card_text import card_grids
from scc_play.terminal import help
from scc_play.terminal.interview import PlayFlags, usual_setup
from scc_play.terminal.modes import bankroll_of
from scc_play.terminal.players import computers, usual_styles, what_luck_does
from scc_play.web.export import Json, export

MAX_SEATS = 12
SIZES = list(range(2, MAX_SEATS + 1))
USUAL_POTS = (3, 5, 10, 20)
# The luck of each computer player. There is one for each seat but one.
LUCKS = (0.1, 0.0, -0.1, 0.2, -0.2, 0.1, -0.1, 0.0, 0.2, -0.2, 0.0)
MANNERS = {
    "bar": "Stops on tying the point",
    "steady": "Keeps 8 or more, come what may",
    "bold": "Wants a 10 at the least",
    "cautious": "Hates to give up a cargo",
    "sharp": "Has learned the card",
    "random": "Flips a coin",
    "picky": "Holds a good die, throws a poor one",
}
STYLESHEETS = ("base.css", "scene.css", "play.css", "coach.css")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)


def page_html(flags: PlayFlags) -> str:
    """Return the page for a night with these rules. The flags for who plays fill in its form."""
    setup = usual_setup(replace(flags, mode="night"))
    if len(setup.players) > MAX_SEATS:
        raise InputError(f"the page seats up to {MAX_SEATS} players, not {len(setup.players)}")
    people = [player for player in setup.players if player.is_person]
    if not people:
        raise InputError("the page needs at least one person: leave --people 0 out")
    names = [person.name for person in people[: len(flags.names)]]
    settings = {**setup.settings, "bankroll": bankroll_of(setup.settings)}
    tables = [make_table(POT, players=size, **setup.table_settings) for size in SIZES]
    characters = list(computers(LUCKS, usual_styles(setup.house), names, bots.get))
    data = export(tables, characters) | {
        "rules": {name: value for name, value in settings.items() if name != "pots"},
        "limits": {"players": MAX_SEATS, "pots": sorted({*USUAL_POTS, settings["pots"]})},
        "setup": {
            "people": names + [""] * (len(people) - len(names)),
            "computers": [each.name for each in characters[: len(setup.players) - len(people)]],
            "pots": settings["pots"],
            "lucky": not flags.even_dice,
        },
    }
    house = ", ".join(filter(None, (s.words(settings[s.name]) for s in (TIES, *HOUSE_RULES))))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        mark=MARK,
        title=help.TITLE,
        data=data,
        rules=data["rules"],
        limits=data["limits"],
        style="\n".join(_source("css", name) for name in STYLESHEETS),
        script=joined_script("main.js"),
        characters=characters,
        manners=MANNERS,
        cards={table.players: _card(table) for table in tables},
        turn_rules=help.turn_rules(setup.house),
        luck=what_luck_does(),
        house=f"House rules: {house}.",
        sizes=SIZES,
        crew=CREW,
        faces=FACES,
        cargoes=list(CARGOES),
    )


def _card(table: Table) -> Json:
    card = make_card(table)
    return {
        "grids": card_grids(card, table),
        "value": f"{card.evaluation.value:.2%}",
        "optimal": f"{card.evaluation.optimal:.2%}",
    }


def _source(folder: str, name: str) -> str:
    return (files(__package__) / folder / name).read_text(encoding="utf-8")


def joined_script(main: str) -> str:
    """Join a module and all that it imports into one, with each after those that it imports.

    A page that is opened as a file may load no other. The modules' top-level names must therefore
    differ, or the browser refuses the script.
    """
    sources, waiting = dict[str, str](), [main]
    for name in waiting:
        if name not in sources:
            sources[name] = _source("js", name)
            waiting += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()})
    return "\n".join(_IMPORT.sub("", sources[name]) for name in order.static_order())
