"""The templates of a league's pages, in which all text is escaped."""

import re

import jinja2
import msgspec
from markupsafe import Markup

from tankyard.league.report.figures import span
from tankyard.text import without_folders

_FOLDERS = ("tankyard.league.report", "."), ("tankyard.league", "."), ("tankyard.viewer", "static")


def template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(*folder) for folder in _FOLDERS]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_function"] = lambda value, **_: msgspec.json.encode(value).decode()
    templates.globals["span"] = span
    templates.filters |= {"wrappable": _wrappable, "without_folders": without_folders}
    return templates.get_template(name)


def _wrappable(name: str) -> Markup:
    """It wraps at its underscores and slashes, sooner than inside a word."""
    return Markup("<wbr>").join(re.split("(?<=[_/])", name))
