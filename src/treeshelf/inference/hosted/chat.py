"""What the chat APIs have in common."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator

from treeshelf.core.providers import Message, Prompt, RefusedInputError, ToolSchema
from treeshelf.inference.hosted.client import Client, Json
from treeshelf.inference.hosted.failures import PassingError


class ChatApi(ABC):
    """A language model behind one wire format. Replies are always streamed, so that a slow
    model is told from a stalled one and no gateway times out. No sampling setting is sent:
    reasoning models refuse them.
    """

    path: str

    def __init__(self, client: Client) -> None:
        self._client = client
        self._endpoint = client.endpoint
        self.name = client.endpoint.name

    @property
    def context_tokens(self) -> int:
        return max(self._window // 2, self._window - self._endpoint.profile.reasoning_tokens)

    def stream(self, prompt: Prompt) -> Iterator[str | Message]:
        return self._client.stream("POST", self.path, self._read, json=self._request(prompt))

    @abstractmethod
    def _request(self, prompt: Prompt) -> Json: ...

    @abstractmethod
    def _read(self, events: Iterator[Json]) -> Iterator[str | Message]: ...

    @property
    def _window(self) -> int:
        return self._endpoint.context_tokens or self._endpoint.profile.context_tokens

    def _cap(self, prompt: Prompt) -> int:
        return prompt.reply_tokens + self._window - self.context_tokens

    def _check_ending(self, reason: str | None, good: tuple[str, ...]) -> None:
        if reason is None:
            raise PassingError(f"{self.name} broke off in the middle of its reply. Try again.")
        if reason.lower() not in good:
            raise RefusedInputError(
                f"{self.name} did not finish its reply ({reason}). Try again, or use another model."
            )


def system_text(prompt: Prompt) -> str:
    """Some servers enforce a schema without showing it to the model, and some do neither."""
    if prompt.schema is None:
        return prompt.system
    schema = json.dumps(prompt.schema, separators=(",", ":"))
    return f"{prompt.system}\n\nReply with one JSON object of this schema, and no more:\n{schema}"


def function(tool: ToolSchema) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def base64_text(png: bytes) -> str:
    return base64.b64encode(png).decode()


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64_text(png)}"
