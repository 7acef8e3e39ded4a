"""A caller's sessions, each with its active documents, and saved conversations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from treeshelf.errors import InvalidRequestError
from treeshelf.services.access import Caller
from treeshelf.storage import conversations, documents, sessions
from treeshelf.storage.conversations import PastTurn
from treeshelf.storage.store import Store
from treeshelf.types import Conversation, Turn

_MAX_SESSION_CHARS = 200


@dataclass(frozen=True)
class SessionService:
    store: Store

    def active_ids(self, caller: Caller, session_id: str) -> list[str] | None:
        """None if the session is not limited, and empty if its documents were removed."""
        with self.store.read() as tx:
            return sessions.list_active(tx, caller.session_owner, _checked(session_id))

    def change_active(
        self,
        caller: Caller,
        session_id: str,
        *,
        clear: bool = False,
        remove: Sequence[str] = (),
        add: Sequence[str] = (),
    ) -> None:
        session = (caller.session_owner, _checked(session_id))
        with self.store.write() as tx:
            documents.get_many(tx, caller.user_id, [*remove, *add])
            for removed in [None] if clear else remove:
                sessions.deactivate(tx, *session, removed)
            sessions.activate(tx, *session, add)

    def conversations(self, caller: Caller) -> list[Conversation]:
        with self.store.read() as tx:
            return conversations.list_owned(tx, caller.session_owner)

    def conversation(self, caller: Caller, conversation_id: str) -> Conversation:
        with self.store.read() as tx:
            return conversations.get(tx, caller.session_owner, conversation_id)

    def remove_conversation(self, caller: Caller, conversation_id: str) -> None:
        with self.store.write() as tx:
            conversations.erase(tx, caller.session_owner, conversation_id)

    def history(self, caller: Caller, conversation_id: str) -> list[PastTurn | None]:
        """The earlier turns, with None for each that may not be used again."""
        with self.store.read() as tx:
            return conversations.load_history(
                tx, caller.session_owner, conversation_id, caller.user_id
            )

    def save_turn(
        self, caller: Caller, conversation_id: str | None, turn: Turn, doc_ids: Collection[str]
    ) -> str:
        """Add a turn that drew on `doc_ids` to a conversation, or to a new one. Returns its id."""
        owner = caller.session_owner
        with self.store.write() as tx:
            conversation_id = conversation_id or conversations.create(tx, owner, turn.question)
            conversations.add_turn(tx, owner, conversation_id, turn, doc_ids)
        return conversation_id


def _checked(session_id: str) -> str:
    if not (0 < len(session_id) <= _MAX_SESSION_CHARS and session_id.isprintable()):
        raise InvalidRequestError(
            f"Give a session_id of 1 to {_MAX_SESSION_CHARS} printable characters."
        )
    return session_id
