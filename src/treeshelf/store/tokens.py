"""Access tokens. A secret is 256 random bits, so a plain hash of it cannot be searched."""

import hashlib
import secrets
import time

from sqlalchemy import Boolean, Column, Double, Table, Text, insert, select, update

from treeshelf.core.access import Token
from treeshelf.core.errors import NotFoundError
from treeshelf.core.ids import new_id
from treeshelf.core.text import storable
from treeshelf.store.database import Transaction
from treeshelf.store.schema import metadata, required

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    required("owner", Text),
    required("read_only", Boolean),
    required("created_at", Double),
    Column("revoked_at", Double),
    required("secret_hash", Text, unique=True),
)

_PUBLIC = select(*tokens.c["id", "owner", "read_only", "created_at", "revoked_at"])


def create(tx: Transaction, owner: str, *, read_only: bool) -> str:
    token_id = new_id()
    secret = f"ts_{token_id}_{secrets.token_hex(32)}"
    row = {"id": token_id, "owner": owner, "read_only": read_only, "created_at": time.time()}
    tx.execute(insert(tokens), row | {"secret_hash": _hash(secret)})
    return secret


def every(tx: Transaction) -> list[Token]:
    return [Token(*row) for row in tx.execute(_PUBLIC.order_by(tokens.c.created_at))]


def any_made(tx: Transaction) -> bool:
    """Revoked ones count: revoking the last token must not throw the library open."""
    return tx.scalar(select(tokens.c.id).limit(1)) is not None


def valid(tx: Transaction, secret: str) -> Token | None:
    live = _PUBLIC.where(tokens.c.secret_hash == _hash(secret), tokens.c.revoked_at.is_(None))
    return next((Token(*row) for row in tx.execute(live)), None)


def revoke(tx: Transaction, token_id: str) -> None:
    one = update(tokens).where(tokens.c.id == storable(token_id), tokens.c.revoked_at.is_(None))
    if not tx.execute(one.values(revoked_at=time.time())).rowcount:
        raise NotFoundError("No live token has that id. `treeshelf token list` shows the ids.")


def _hash(secret: str) -> str:
    return hashlib.sha256(storable(secret).encode()).hexdigest()
