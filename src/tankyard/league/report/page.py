"""A tournament as one HTML page. It reads without scripts; they only add the list of a pair's battles."""

import math
import shlex
from html import escape
from importlib.resources import files

import msgspec

from tankyard.league.report.figures import span
from tankyard.league.report.standings import Match, Standing, TournamentResult, stage_name
from tankyard.text import encodable

_MOST_WITH_FIGURES = 40  # robots; a larger matrix is colour alone
_SHADES = 10
_FORMATS = {"duels": "Round robin", "melee": "Melee", "teams": "Teams", "knockout": "Knockout"}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
_MEANINGS = {
    "APS": "A robot's share of a pair's points, averaged over the pair's battles and then over its opponents",
    "PWIN": "The percentage of pairings in which it scored above 50",
    "Survival": "The percentage of rounds that it won",
    "Rating": "A Bradley-Terry fit to battles won and lost, in which 400 points more means odds of 10 to 1",
}


def report(result: TournamentResult, title: str) -> str:
    static = files("tankyard.league.report")
    count = sum(len(match.names) for match in result.bracket[0]) if result.bracket else len(result.standings)
    facts = f"{_FORMATS[result.format]} of {count} · {result.summary()}"
    facts += f' · <a href="#broken-0">{len(result.broken)} did not play</a>' * bool(result.broken)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{(static / "page.css").read_text("utf-8")}</style>
<header><p class="brand">tankyard</p><h1>{escape(title)}</h1><p>{facts}</p>{_podium(result)}</header>
<main>{_bracket(result)}{_ranking(result)}{_matrix(result)}{_trouble(result)}</main>
<dialog><form method="dialog"><h2></h2><button>Close</button></form><ol></ol></dialog>
<script type="application/json" id="battles">{_battles(result)}</script>
<script type="module">{(static / "page.js").read_text("utf-8")}</script>
</html>
"""


def _podium(result: TournamentResult) -> str:
    places = "".join(
        f'<li class="place-{each.rank}"><b>{each.rank}</b><span>{escape(each.name)}</span>'
        f"<small>{each.aps:.2f} APS</small></li>"
        for each in result.standings[:3]
    )
    return f'<ol class="podium">{places}</ol>'


def _ranking(result: TournamentResult) -> str:
    heading = {name: f'<th title="{escape(meaning)}">{name}</th>' for name, meaning in _MEANINGS.items()}
    rows = "".join(_ranking_row(number, each) for number, each in enumerate(result.standings))
    order = "the stage reached, and then by APS" if result.bracket else "APS"
    terms = " ".join(f"<b>{name}</b>: {escape(text[0].lower() + text[1:])}." for name, text in _MEANINGS.items())
    amber = "The amber stretch is a 95% interval: where two overlap a lot, more battles may swap them. "
    amber *= any(each.aps_low is not None for each in result.standings)
    return f"""<section><h2>Ranking</h2>
<p>By {order}. {amber}{result.interval_note()}</p>
<div class="card"><table id="ranking"><thead><tr><th>Rank</th><th class="name">Robot</th>{heading["APS"]}
<th class="scale"><div><span>0</span><span>50</span><span>100</span></div></th><th>95% interval</th>
{heading["PWIN"]}{heading["Survival"]}{heading["Rating"]}<th>Battles</th><th>Missed ticks</th></tr></thead>
<tbody>{rows}</tbody></table></div><p class="terms">{terms}</p></section>"""


def _ranking_row(number: int, each: Standing) -> str:
    bar = ""
    if each.aps_low is not None and each.aps_high is not None:
        bar = f'<i style="left:{each.aps_low:.2f}%;width:{each.aps_high - each.aps_low:.2f}%"></i>'
    flag = f' <a class="flag" href="#trouble-{number}">errors</a>' * bool(each.errors)
    return (
        f'<tr><td>{each.rank}</td><td class="name">{escape(each.name)}{flag}</td><td class="aps">{each.aps:.2f}</td>'
        f'<td class="scale"><div><b style="width:{each.aps:.2f}%"></b>{bar}</div></td>'
        f'<td class="dim">{span(each.aps_low, each.aps_high, ".1f")}</td><td>{each.pwin:.1f}</td>'
        f"<td>{each.survival:.1f}</td><td>{each.rating:.0f}</td><td>{each.battles:,}</td>"
        f'<td class="{"bad" if each.missed_ticks else "dim"}">{each.missed_ticks:,}</td></tr>'
    )


def _matrix(result: TournamentResult) -> str:
    count = len(result.standings)
    has_figures = count <= _MOST_WITH_FIGURES
    shade = [f'<td class="s{round(score * _SHADES / 100)}">{str(score) * has_figures}' for score in range(101)]
    step = 1 if has_figures else 10
    columns = "".join(
        f'<th colspan="{min(step, count - at)}" title="{escape(result.standings[at].name)}">{at + 1}'
        for at in range(0, count, step)
    )
    rows = "".join(
        f'<tr><th title="{escape(each.name)}"><span>{number}</span> {escape(each.name)}'
        + "".join(["<td>" if math.isnan(score) else shade[round(score)] for score in scores])
        for number, (each, scores) in enumerate(zip(result.standings, result.pairs.tolist(), strict=True), 1)
    )
    key = "".join(f'<i class="s{number}"></i>' for number in range(_SHADES + 1))
    return f"""<section><h2>Pairs</h2>
<p>Each row's score against each column. Click one for its battles. <span class="key">lost {key} won</span></p>
<div class="card matrix"><table id="pairs" class="{"" if has_figures else "dense"}" style="--count:{count}">
<colgroup><col class="names"><col span="{count}"></colgroup>
<thead><tr><th>{columns}</thead><tbody>{rows}</tbody></table></div></section>"""


def _bracket(result: TournamentResult) -> str:
    numbers = {each.name: number for number, each in enumerate(result.standings)}
    stages = "".join(
        f"<div><h3>{stage_name(result.bracket, number)}</h3>"
        f"<ol>{''.join(_match(match, numbers) for match in stage)}</ol></div>"
        for number, stage in enumerate(result.bracket)
    )
    return f'<section><h2>Bracket</h2><div class="card bracket">{stages}</div></section>' * bool(stages)


def _match(match: Match, numbers: dict[str, int]) -> str:
    scores = [f"{score:.1f}" for score in match.scores] or ["bye"]
    sides = "".join(
        f'<span class="{"won" if name == match.winner else "lost"}"><span>{escape(name)}</span><b>{score}</b></span>'
        for name, score in zip(match.names, scores, strict=True)
    )
    pair = " ".join(str(numbers[name]) for name in match.names)
    target = f'data-pair="{pair}" data-battles="{" ".join(match.battles)}"' if match.battles else "disabled"
    return f"<li><button {target}>{sides}</button></li>"


def _trouble(result: TournamentResult) -> str:
    def entry(anchor: str, name: str, summary: str, errors: list[str]) -> str:
        texts = "".join(f"<pre>{escape(error)}</pre>" for error in errors)
        return f'<article class="card" id="{anchor}"><h3>{escape(name)} <small>{summary}</small></h3>{texts}</article>'

    entries = [
        entry(f"broken-{number}", each.name, "did not play", [each.error]) for number, each in enumerate(result.broken)
    ]
    entries += [
        entry(f"trouble-{number}", each.name, summary, each.errors)
        for number, each in enumerate(result.standings)
        if (summary := each.conduct.summary())
    ]
    body = "".join(entries) or "<p>None: every robot loaded, and played without an error or a missed tick.</p>"
    return f"<section><h2>Errors and missed ticks</h2>{body}</section>"


def _battles(result: TournamentResult) -> str:
    numbers = {each.name: number for number, each in enumerate(result.standings)}
    data = {
        "names": list(numbers),
        "db": result.db and shlex.quote(encodable(result.db)),
        "battles": [
            (
                each.id,
                tuple([numbers[player.name] for player in each.players]),  # the collector soon stops scanning a tuple
                tuple([round(side.total * 10) / 10 for side in outcome.sides]),
            )
            for each, outcome in result.battles
        ],
    }
    return msgspec.json.encode(data).decode().replace("<", "\\u003c")
