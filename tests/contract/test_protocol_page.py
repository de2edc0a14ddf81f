"""docs/protocol.md is what a robot in another language would be written from."""

import ctypes
import dataclasses
import re
from pathlib import Path

import pytest

from tankyard.engine.events import Event
from tankyard.protocol import VERSION
from tankyard.protocol.mailbox import Flags, Mailbox, Shot
from tankyard.protocol.setup import Setup

PAGE = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
TYPES = {"f64": ctypes.c_double, "i64": ctypes.c_int64, "bool": ctypes.c_bool}


@pytest.mark.parametrize("record", [Mailbox, Flags, Shot, Event])
def test_the_page_has_each_layout(record):
    size, section = re.search(rf"(?s)### {record.__name__} \((\d+) bytes\)(.*?)\n##", PAGE).groups()
    described = [
        (int(offset) + place * ctypes.sizeof(TYPES[kind]), name, TYPES[kind])
        for offset, kind, names in re.findall(r"(?m)^\| (\d+) \| (\w+) \| ([^|]+)\|", section)
        for place, name in enumerate(re.findall(r"\w+", names))
    ]
    assert described == [(getattr(record, name).offset, name, kind) for name, kind in record._fields_]
    assert int(size) == ctypes.sizeof(record)


def test_the_page_has_the_version_and_the_setup():
    assert f"This is version {VERSION}." in PAGE
    assert [field.name for field in dataclasses.fields(Setup) if f"`{field.name}`" not in PAGE] == []
