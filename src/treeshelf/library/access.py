"""Tokens: who may reach the library through its server. Opening it directly needs none."""

from treeshelf.core.access import Token
from treeshelf.library.base import Base
from treeshelf.store import tokens


class Access(Base):
    def create_token(self, *, read_only: bool = False) -> str:
        """A secret that acts as this user over HTTP. The server then asks everyone for one."""
        with self._wiring.store.write() as tx:
            return tokens.create(tx, self.user_id, read_only=read_only)

    def tokens(self) -> list[Token]:
        """Every user's, revoked ones too."""
        with self._wiring.store.read() as tx:
            return tokens.every(tx)

    def revoke_token(self, token_id: str) -> None:
        """Refuse a token from now on, on every server."""
        with self._wiring.store.write() as tx:
            tokens.revoke(tx, token_id)


def look_up(library: Base, secret: str | None) -> tuple[bool, Token | None]:
    """For the server: whether tokens are in use, and the live one with this secret."""
    with library._wiring.store.read() as tx:
        token = tokens.valid(tx, secret) if secret else None
        return token is not None or tokens.any_made(tx), token


def as_visitor(library: Base, token: Token) -> None:
    """Keep a read-only token's chats and active documents apart from its user's own."""
    library._visitor = token.id


def is_visitor(library: Base) -> bool:
    return library._visitor is not None
