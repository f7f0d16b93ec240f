"""Names as text: comparing and finding them, and keeping a spreadsheet from changing them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t?ember|ober|t)?"
)
_REINTERPRETED = re.compile(
    rf"""\s*( [=+\-@\#].*                                   # formulas and error values
            | [($€£.,]*\d[\d\s.,:/%)e+\-]*([ap]m)?          # numbers, dates and times
            | (\d+[\s/\-]*)?{_MONTH}[\d\s.,/\-]+ | \d+[\s/\-]*{_MONTH}
            | true | false )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_SHOWN_UNCHANGED = re.compile(r"0|[1-9][0-9]{0,10}")
LONGEST_NAME = 260  # As of a path on Windows. Longer text is seldom meant as a name.
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_MOST_FOLDERS = 32  # Of a shortened name. Each takes a copy of the name's tail.
# These match whole headers, as match_key spells them.
INDEX = re.compile(r"|#|unnamed: \d+|(index )?level \d+|index|idx|row|line|no\.?|nr\.?|number")
SAMPLE_NAME = re.compile(
    r"(image|img|picture|photo|file|sample|utterance|utt) ?(name|path|file|id)?|path|name|key"
)
BOOKKEEPING = re.compile(
    r"(.* )?(id|pid|uid|uuid)|(identity|identities|person|subject|speaker|user|label|class|target"
    r"|camera|cam|view|session|fold|split|group|frame|track|tracklet|row|record|seq|sequence)"
    r"s? ?(id|index|idx|no\.?|nr\.?|num|number)?"
)


def _needs_guard(text: str) -> bool:
    # Looking past apostrophes makes guarding reversible for names that start with one.
    bare = text.lstrip("'")
    return bool(_REINTERPRETED.fullmatch(bare)) and not _SHOWN_UNCHANGED.fullmatch(bare)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run or convert."""
    return "'" + text if _needs_guard(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def as_text(value: object) -> str:
    """A cell or array element as a name; empty where the value is missing."""
    if isinstance(value, bytes):
        value = value.decode()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # MATLAB stores every number as a float.
    # macOS spells the ë of a file name as two characters, other systems as one. A name that was
    # pasted from a web page may have a space that does not break.
    return unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()


def numbered(name: str, count: int) -> list[str]:
    """Names for the values of a vector, if any. An endless heading is cut, as each repeats it."""
    return [f"{name[:LONGEST_NAME]}_{at}" for at in range(count)] or [name]


def natural_key(name: str) -> list[tuple[int, str]]:
    """To sort part-2 before part-10."""
    return [(len(part) * part.isdecimal(), part) for part in re.split(r"(\d+)", name)]


def match_key(name: str) -> str:
    """What two spellings of one column name have in common."""
    return " ".join(as_text(name).casefold().replace("_", " ").split())


class NameLookup:
    """Finds a sample by its name, which may be given without its folders or its extension."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[str, list[int]] = {}
        for row, name in enumerate(names):
            self._exact.setdefault(name.replace("\\", "/"), []).append(row)

    def __bool__(self) -> bool:
        return bool(self._exact)

    def rows(self, name: str) -> list[int]:
        """Every row that the name could mean."""
        name = name.replace("\\", "/")
        found = self._exact.get(name) or self._shortened.get(name)
        return found or self._exact.get(_EXTENSION.sub("", name), [])

    @cached_property
    def _shortened(self) -> dict[str, list[int]]:
        shortened: dict[str, list[int]] = {}
        for name, rows in self._exact.items():
            parts = name.rsplit("/", _MOST_FOLDERS)
            tails = {"/".join(parts[start:]) for start in range(len(parts))}
            for tail in tails | {_EXTENSION.sub("", tail) for tail in tails}:
                shortened.setdefault(tail, []).extend(rows)
        return shortened
