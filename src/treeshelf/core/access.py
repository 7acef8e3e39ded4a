"""Access tokens, as callers see them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Token:
    """The secret itself is shown once, when the token is made, and is never stored."""

    id: str
    user_id: str
    read_only: bool
    created_at: float
    revoked_at: float | None
