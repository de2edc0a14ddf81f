"""What to do about a syntax error. Python says where it gave up, which a beginner cannot always turn into a cure."""

import re
import unicodedata

_PLAIN = dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’´", "'") | dict.fromkeys("−–—", "-") | {"×": "*", "÷": "/"}  # noqa: RUF001
_SPACES = "Give it as many spaces as the lines that it belongs with: four more than the def, if or while above them."
_BY_MESSAGE = {
    "inconsistent use of tabs": "The file mixes tabs and spaces, which look alike. Indent every line with spaces.",
    "expected an indented block": (
        "After a line that ends in a colon, the next starts four spaces further in. With nothing to do, write pass."
    ),
    "unexpected indent": f"This line starts too far in. {_SPACES}",
    "unindent does not match": f"This line lines up with none above it. {_SPACES}",
}
_BY_LINE = {
    r"^```": "That line is part of the page that the code was copied from. Delete it, and the one like it at the end.",
    r"^(//|/\*)|[;):] *// *[A-Za-z]": "In Python, a comment starts with #.",
    r"^(else +if|elseif|elsif)\b": "In Python, that is elif.",
    r"^else +[^: ].*:$": "else takes no condition. For another condition, write elif.",
    r"\w(\+\+|--);?$": "To count up or down in Python, write += 1 or -= 1.",
    r"&&|\|\||(^(el)?if|^while) *\(?!(?!=)": "In Python, write and for &&, or for ||, and not for !.",
    r"=>|=<": "The equals sign comes second: >= or <=.",
    r"^(def|class|if|elif|else|for|while)\b.*\{$": "Python has a colon there, and no curly brackets.",
    r"^(Def|Class|If|Elif|Else|For|While|From|Import|Return)\b": "Write the line's first word in small letters.",
    r"^(class|def) +\w+[ -]+\w": "A name is one word, as in MyRobot or turn_around.",
    r"^self\.\w+ +\d": "Put the number in brackets, as in self.ahead(100).",
}


def advice_on_syntax(error: SyntaxError, source: str) -> str:
    if source.startswith("{\\rtf"):
        return "The file was saved as rich text. Save it as plain text (in TextEdit: Format, Make Plain Text)."
    if re.match(r"Python \d\.\d+|\s*>>> ", source):
        return "This was saved from Python's shell. Put only the robot's code in a new file, without any >>>."
    if found := re.match(r"invalid (?:non-printable )?character .*U\+([0-9A-F]+)", error.msg):
        return _advice_on_character(chr(int(found[1], 16)))
    line = re.sub(r"""#.*|".*?"|'.*?'""", "", (error.text or "")[:500]).strip()
    cures = [cure for start, cure in _BY_MESSAGE.items() if error.msg.startswith(start)]
    cures += [cure for pattern, cure in _BY_LINE.items() if re.search(pattern, line)]
    return cures[0] if cures else "Correct that line, or the one before it."


def _advice_on_character(character: str) -> str:
    origin = "It comes from a word processor, a web page or another keyboard layout."
    plain = _PLAIN.get(character) or unicodedata.normalize("NFKC", character)
    if not character.isprintable():
        return f"The line has a character that cannot be seen. {origin} Type the line again, with its spaces."
    if plain.isascii():
        return f"Type a plain {plain} in place of each {character}. {origin}"
    return f"{character} can stand only between quotes or after a #. Delete it."
