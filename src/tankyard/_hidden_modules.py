"""A student's `random.py` beside her program would be imported in place of Python's, with a baffling traceback."""

import os
import sys

_folder = sys.path[0] if sys.path else ""
for _name in "random", "math", "copy", "json", "numbers", "struct", "typing", "inspect":  # the package needs these
    _file = os.path.join(_folder, f"{_name}.py")  # noqa: PTH118 (pathlib imports some of them)
    _is_pending = _name not in sys.modules and _name not in sys.builtin_module_names
    if _is_pending and os.path.isfile(_file) and _folder != os.path.dirname(os.__file__):  # noqa: PTH113, PTH120
        raise SystemExit(f"{_file} hides Python's own module {_name}. Rename it, as to my_{_name}.py.")
