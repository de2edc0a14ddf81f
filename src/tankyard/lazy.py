"""Public names that load on first use, so that importing a package stays quick."""

import importlib
from collections.abc import Callable, Mapping
from types import ModuleType, SimpleNamespace


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `homes` gives each name's module within the package."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    return find


def without_lazy_names(package: ModuleType) -> SimpleNamespace:
    """What `import *` can take from a package without loading more."""
    return SimpleNamespace(**{name: value for name, value in vars(package).items() if name in package.__all__})
