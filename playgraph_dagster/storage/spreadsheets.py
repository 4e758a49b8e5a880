"""Users' text in a file that a spreadsheet may open."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert(text: str) -> str:
    """With an apostrophe before anything that would run as a formula."""
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
    return f"'{text}" if is_formula else text
