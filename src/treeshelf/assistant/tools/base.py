"""`Tool`: a function that agents can call, with its schemas and the checks on its arguments."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from inspect import getdoc
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from treeshelf.assistant.librarian import Librarian
from treeshelf.assistant.pagination import MAX_RESULT_TOKENS, count_json_tokens
from treeshelf.assistant.project.paths import suggest
from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.document.ids import split_node_id
from treeshelf.document.text import collapse_spaces, shorten
from treeshelf.errors import InvalidRequestError, LimitError, NotFoundError
from treeshelf.services.listing import DocumentFilter
from treeshelf.types import ToolSchema

C = TypeVar("C")

_JSON_OBJECT = TypeAdapter(dict[str, Any])
_JSON_LIST: TypeAdapter[list[Any] | None] = TypeAdapter(list[Any] | None)


@dataclass(frozen=True, slots=True)
class ToolContext:
    librarian: Librarian
    view: ScopedLibrary
    via: str  # It names the caller in the list of retrievals.

    def find_id(self, name: str) -> str:
        """Turn a library path, or the end of only one, into its document's id. An id stays."""
        with suppress(NotFoundError):
            self.view.document(split_node_id(name)[0])
            return name
        path = name.strip("/")
        documents = self.view.documents(DocumentFilter(contains=path))
        found = [d for d in documents if d.library_path == path] or [
            d for d in documents if d.library_path.endswith(f"/{path}")
        ]
        if len(found) > 1:
            listed = "; ".join(f"{d.id} ({shorten(d.library_path, 150)})" for d in found[:5])
            raise InvalidRequestError(f"Several documents have that path. Give an id: {listed}.")
        if not found and set(name) & set("./ "):
            closest = suggest(path, (document.library_path for document in self.view.documents()))
            raise NotFoundError(f"No document has the path {shorten(name, 200)!r}.{closest}")
        return found[0].id if found else name


class _UntitledSchema(GenerateJsonSchema):
    """Leaves out titles, which only repeat the names and cost tokens in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool(Generic[C]):
    """Its description and schemas are those of `function(ctx, arguments) -> result`."""

    name: str  # Agents call it by this name, so it never changes.
    title: str
    function: Callable[[C, Any], Any]
    writes: bool = False

    @cached_property
    def schema(self) -> ToolSchema:
        arguments = self._arguments.model_json_schema(schema_generator=_UntitledSchema)
        del arguments["title"]
        return ToolSchema(self.name, collapse_spaces(getdoc(self.function) or ""), arguments)

    @cached_property
    def output_schema(self) -> dict[str, Any] | None:
        """It is None if the tool returns plain text."""
        if get_type_hints(self.function)["return"] is str:
            return None
        return self._result.json_schema(mode="serialization", schema_generator=_UntitledSchema)

    def parse(self, arguments: Mapping[str, Any] | str) -> Any:
        """Validate arguments, given as a mapping or as the JSON that a model wrote."""
        try:
            if isinstance(arguments, str):
                arguments = _JSON_OBJECT.validate_json(arguments or "{}")
            self._check_names(arguments)
            return self._arguments.model_validate(self._with_lists_decoded(arguments))
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, e['loc'])) or 'all'}: {e['msg']}" for e in error.errors()
            )
            raise InvalidRequestError(
                f"Wrong arguments for {self.name}. {shorten('; '.join(problems), 600)}."
            ) from None

    def call(self, ctx: C, arguments: Mapping[str, Any] | str) -> Any:
        """Returns text, or plain JSON data if there is an `output_schema`."""
        if isinstance(result := self.function(ctx, self.parse(arguments)), str):
            return result
        plain: dict[str, Any] = self._result.dump_python(result, mode="json", by_alias=True)
        if count_json_tokens(plain) > MAX_RESULT_TOKENS:
            raise LimitError("The result is too large to send. Ask for less.")
        return plain

    def _check_names(self, arguments: Mapping[str, Any]) -> None:
        """An argument that is ignored, such as a misnamed filter, would give a wrong result."""
        known = list(self._arguments.model_fields)
        # Clients may send `user_id` to any tool, although the connection decides the user.
        if unknown := [name for name in arguments if name not in (*known, "user_id")]:
            raise InvalidRequestError(
                f"{self.name} has no argument {shorten(str(unknown[0]), 60)!r}. "
                f"It takes {', '.join(known) or 'none'}."
            )

    def _with_lists_decoded(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Some clients send a list as JSON text. An argument that takes text is left as it is."""
        decoded = dict(arguments)
        for name, schema in self.schema.input_schema["properties"].items():
            types = {option.get("type") for option in schema.get("anyOf", [schema])}
            if "array" in types and isinstance(text := decoded.get(name), str):
                with suppress(ValidationError):  # The caller's validation names the argument.
                    decoded[name] = _JSON_LIST.validate_json(text)
        return decoded

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        model: type[BaseModel] = get_type_hints(self.function)["arguments"]
        return model

    @cached_property
    def _result(self) -> TypeAdapter[Any]:
        return TypeAdapter(get_type_hints(self.function)["return"])
