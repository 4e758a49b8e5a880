"""An audience's file: its purpose and parameters, in the comment that it opens with."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path

from playgraph_dagster.errors import PlayGraphError

OURS = Path(__file__).parents[2] / "sql" / "audiences"
NAMED_KINDS = ("game", "retailer", "category", "product", "brand")
_KINDS = ("number", "chance", "text", *NAMED_KINDS)

_PARAMETER = re.compile(
    rf"\$(?P<name>\w+) *\((?P<kind>{'|'.join(_KINDS)})"
    r"(?:, *(?P<optional>optional|default (?P<default>[^)]+)))?\)(?::(?P<meaning>.*))?"
)
_ONE_OF = "Needs one of:"
_GREATER = re.compile(r"Needs: *(\w+) *> *(\w+)")


@dataclass(frozen=True)
class AudienceParameter:
    name: str
    kind: str
    is_optional: bool
    default: str | None
    meaning: str

    def __str__(self) -> str:
        named = self.name if self.default is None else f"{self.name}={self.default}"
        return f"[{named}]" if self.is_optional else named


@dataclass(frozen=True)
class Audience:
    name: str
    purpose: str
    parameters: list[AudienceParameter]
    one_of: list[str]
    """At least one of these optional parameters must be given."""
    query: str
    is_ours: bool
    greater: list[tuple[str, str]]
    """Pairs of parameters of which the first must exceed the second, if both have a value."""

    def time_limit(self, seconds: float) -> float | None:
        """Only a user's own audience has a limit. Ours always end, however large the data."""
        return None if self.is_ours else seconds

    def usage(self) -> str:
        lines = (f"  {each}: {each.meaning or each.kind}" for each in self.parameters)
        return "\n".join([f"The parameters of {self.name} are:", *lines])


def files(own_folder: Path | None) -> dict[str, Path]:
    """By name. A user's file takes the place of ours."""
    folders = [OURS]
    if own_folder:
        folders.append(own_folder.expanduser())
        if not folders[-1].is_dir():
            raise PlayGraphError(f"{own_folder} is not a folder. Check PLAYGRAPH_AUDIENCES_FOLDER.")
    return {
        file.stem: file
        for folder in folders
        for file in sorted(folder.iterdir())
        if file.suffix.lower() == ".sql" and not file.name.startswith(".")
    }


def find(name: str, own_folder: Path | None) -> Audience:
    if name not in (known := files(own_folder)):
        nearest = ", ".join(get_close_matches(name, known, len(known), 0))
        raise PlayGraphError(f"No audience is called {name!r}. There are {nearest}.")
    return read(known[name])


def read(file: Path) -> Audience:
    try:
        query = file.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise PlayGraphError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    lines = (line.strip() for line in query.splitlines() if line.strip())
    purpose, parameters, one_of = [], [], list[str]()
    greater = []
    for line in (line.lstrip("- \t") for line in takewhile(lambda x: x.startswith("--"), lines)):
        if line.startswith(_ONE_OF):
            one_of = re.findall(r"\w+", line.removeprefix(_ONE_OF))
        elif match := _GREATER.fullmatch(line):
            greater.append((match[1], match[2]))
        elif not line.startswith("$"):
            purpose.append(line)
        elif match := _PARAMETER.fullmatch(line):
            name, kind, optional, default, meaning = match.groups()
            parameters.append(
                AudienceParameter(name, kind, bool(optional), default, (meaning or "").strip())
            )
        else:
            raise PlayGraphError(
                f"{file} has a parameter that cannot be read: {line}. Write it like "
                "`-- $days (number, default 30): How far back.` The kinds are "
                f"{', '.join(_KINDS)}."
            )
    return Audience(
        file.stem,
        " ".join(purpose).strip(),
        parameters,
        one_of,
        query,
        file.parent == OURS,
        greater,
    )
