"""A Play event once it is parsed: the only thing that the writer takes, from any source."""

from dataclasses import dataclass, field

INSTALL_ID = "install"


@dataclass(slots=True)
class PlayEvent:
    """A milestone or, with the transaction id `install` and no points, an install."""

    user_id: str
    app_id: str
    at_ms: int
    transaction_id: str = INSTALL_ID
    points: int = 0
    completed: bool = False
    expires_at_ms: int | None = None
    app_name: str | None = None
    platform: str | None = None
    app_category: str | None = None
    origin: str = field(default="", compare=False)

    @property
    def is_install(self) -> bool:
        return self.transaction_id == INSTALL_ID
