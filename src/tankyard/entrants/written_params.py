"""Parameters as they are written after a robot on the command line, as in `Surfer:distance=300,power=3`."""

import ast
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tankyard.entrants.entrants import MAX_PARAMS_BYTES, Entrant
from tankyard.errors import SettingError

_NAME = r"\s*[\w.-]+\s*="
_WITH_PARAMS = re.compile(rf"(.+?):({_NAME}.*|\s*@.+)", re.DOTALL)
_NEXT_ITEM = re.compile(rf",(?={_NAME}|\s*@|\s*$)")
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_EXAMPLE = "as in Surfer:distance=300,power=2.5 or Surfer:@best.json"
_LONGEST_LABEL = 60


def with_params(text: str) -> str | Entrant:
    """The entrant that an argument stands for. A path that exists is taken whole."""
    if os.path.lexists(text):
        return text
    if not (found := _WITH_PARAMS.fullmatch(text)):
        if re.match(_NAME, text):
            raise SettingError(f"{text} is no robot. Join parameters to their robot without spaces, {_EXAMPLE}.")
        return text
    from_files: dict[str, Any] = {}
    typed: dict[str, Any] = {}
    for item in filter(None, map(str.strip, _NEXT_ITEM.split(found[2]))):
        name, _, value = map(str.strip, item.partition("="))
        if item.startswith("@"):
            from_files |= _read_file(Path(item[1:]).expanduser())
        elif name in typed:
            raise SettingError(f"{text} gives {name} twice. Leave one out.")
        else:
            typed[name] = _value(name, value)
    return Entrant(found[1], params=from_files | typed)


def _value(name: str, text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith(tuple("[({'\"")):
        for read in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(text)
    elif text and not {",", "=", ";"} & set(text):
        for number in int, float:
            with suppress(ValueError):
                return number(text)
        return text
    raise SettingError(
        f"The parameter {name} cannot be {text[:_LONGEST_LABEL]!r}. Give a number, a word, true, false, none, or a "
        f"list or quoted text as Python writes it, with commas between parameters, {_EXAMPLE}."
    )


def _read_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_PARAMS_BYTES + 1)
    if len(content) > MAX_PARAMS_BYTES:
        raise SettingError(
            f"{path} has more than {MAX_PARAMS_BYTES >> 20} MB of parameters. Put data in the robot's folder."
        )
    try:
        if isinstance(params := json.loads(content), dict):
            return params
        fault = "it holds no names"
    except (ValueError, RecursionError) as error:
        fault = str(error)
    raise SettingError(f'{path} cannot be read as parameters: {fault}. Write JSON, as in {{"distance": 300}}.')


def label_of(params: Mapping[str, Any] | None) -> str:
    """To follow a robot's name. Empty without parameters, and cut short if there are many."""
    text = ",".join(f"{name}={value}" for name, value in (params or {}).items())
    return f":{text}" * bool(text) if len(text) <= _LONGEST_LABEL else f":{text[: _LONGEST_LABEL - 3]}..."
