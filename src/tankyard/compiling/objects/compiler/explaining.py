"""Numba's complaints, in an author's words."""

import re

_OPERATORS = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@"},
    **{
        "lt": "<",
        "le": "<=",
        "gt": ">",
        "ge": ">=",
        "eq": "==",
        "ne": "!=",
        "contains": "in",
        "is_in": "in",
        "neg": "-",
    },
    **{"and_": "&", "or_": "|", "xor": "^", "lshift": "<<", "rshift": ">>"},
}
_TYPES = {
    r"(Literal\[int\]|u?int\d+)": "an int",
    r"float\d+": "a float",
    r"(Literal\[bool\]|bool)": "a bool",
    r"none": "None",
    r"(text#|Literal\[str\]|unicode_type)": "a text",
    r"readonly ": "a module's array",
    r"(unaligned )?(nested)?array\(Record": "an array of records",
    r"(unaligned )?(nested)?array": "an array",
    r"Record": "a row of an array",
    r"(reflected )?list|LiteralList": "a list",
    r"(Uni)?Tuple": "a tuple",
    r"slice": "a slice",
}


def in_words(kind: str) -> str:
    """One of Numba's types."""
    if inner := re.match(r"OptionalType\((.*)\)", kind):
        return in_words(inner[1])
    known = (words for pattern, words in _TYPES.items() if re.match(pattern, kind))
    own = re.match(r"([A-Z]\w*)(#\d+$|\()", kind)
    return next(known, f"a {own[1]}" if own and own[1] != "Function" else "a function")


def _split(arguments: str) -> list[str]:
    parts, depth = [""], 0
    for letter in arguments:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [re.sub(r"^\w+=", "", part.strip()) for part in parts if part]


def explain(message: str, python_places: str) -> str:
    """The cause and the cure."""
    message, move = re.sub(r"\x1b\[[\d;]*m", "", message), f"move it to {python_places}."
    if found := re.search(r"Cannot unify (.*) and (.*) for '([^'.]*)", message):
        name = "this expression" if found[3].startswith("$") else f"the variable {found[3]}"
        kinds = f"{in_words(found[1])} in one place and {in_words(found[2])} in another"
        return f"{name} is {kinds}. Keep to one kind, or use two variables."
    if found := re.search(r"Can't unify return type from the following types: (.*)", message):
        kinds = " and ".join(dict.fromkeys(map(in_words, _split(found[1]))))
        return f"this function returns values of different kinds ({kinds}). Return one kind, or that and None."
    if re.search(r"imprecise type|list\(undefined\)|cannot be determined.*build_list", message):
        return "it is not clear what this list will hold. Make it on a line of its own, as `found: list[float] = []`."
    if found := re.search(r">>> (\w+)\((.*)\)\n?", message):
        return explain_call(found[1], _split(found[2]), python_places)
    if found := re.search(r"Unknown attribute '(\w+)' of type (.*)|Field '(\w+)' was not found", message):
        holder = in_words(found[2] or "Record")
        return f"{holder} has no {found[1] or found[3]} in compiled code. Check its spelling, or {move}"
    if found := re.search(r"Cannot resolve setattr: \((.*)\)\.(\S+) =", message):
        return f"{found[2]} cannot be set on {in_words(found[1])}. Keep the value in a field of your own."
    if found := re.search(r"Invalid use of (.*) with (?:parameters|argument\(s\) of type\(s\):) \((.*)\)", message):
        if "getiter" in found[1] or "static_getitem" in found[1]:
            return f"a loop cannot go through {in_words(found[2])} here. Use a list, an array, or a tuple of one kind."
        if "Function" not in found[1]:
            return f"{in_words(found[1])} cannot be called. Values such as self.energy are read without brackets."
        named = re.search(r"\.(\w+)|function (\w+)|'(\w+)'", found[1])
        name = next(filter(None, named.groups())) if named else "this"
        return explain_call(name, _split(found[2]), python_places)
    if found := re.search(
        r"(?:Undefined variable|could not determine|Variable|of variable) ['\"]([A-Za-z_]\w*)", message
    ):
        return f"the variable {found[1]} is read before it is set. Give it a value first."
    if "a float among ints" in message:
        return "this list holds ints, and would drop the fraction. Make it of floats, as in [0.0] * 5 or list[float]."
    if "a slice of objects" in message:
        return "compiled code cannot assign to a slice of this list. Assign a new list to its field or variable."
    if "failed to unpack" in message or "wrong tuple length" in message:
        return "this cannot be unpacked into that many names. Take its parts by their indexes."
    return f"this line cannot be compiled. Write it in plainer steps, with loops and numbers, or {move}"


def explain_call(name: str, kinds: list[str], python_places: str) -> str:
    words, name, move = list(map(in_words, kinds)), name.removeprefix("array_"), f"move it to {python_places}."
    if name in ("setitem", "static_setitem") and kinds[0].startswith("readonly"):
        return "a module's array is a constant, and cannot be changed here. Make it a field."
    if name.endswith("getitem") and words[0] == "a tuple" and words[1] == "an int":
        return "a tuple of mixed kinds cannot be indexed by a variable. Give all its items one kind, as 0.0 for 0."
    if name.endswith("setitem") and words[0] == "an array" and kinds[-1].startswith("Tuple"):
        return "an array cannot be filled from a tuple of mixed kinds. Write it as a list, in square brackets."
    if name.endswith(("getitem", "setitem")) and (words[1] == "a float" or re.match(r"(Uni)?Tuple.*float", kinds[1])):
        return "an index must be an int, and this one can be a float. Write int(...) around it."
    if name.endswith(("getitem", "setitem")):
        value = f" to hold {words[2]}" if len(words) > 2 else ""
        return f"{words[0]} cannot be indexed by {words[1]}{value} in compiled code. Check its dimensions and names."
    operation = _OPERATORS.get(name) or _OPERATORS.get(name.removeprefix("i"), name)
    given = f" with {' and '.join(words)}" if words else ""
    return f"compiled code cannot use `{operation}`{given}. Check what it is given, write it as a loop, or {move}"
