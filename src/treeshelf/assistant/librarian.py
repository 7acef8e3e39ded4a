"""Answers a question with the language model if there is one that works, else without."""

from dataclasses import replace
from functools import cached_property

from treeshelf.assistant.citations import with_authors
from treeshelf.assistant.scope import Scope, Steps, run_steps
from treeshelf.config import Config
from treeshelf.document.text import to_storable
from treeshelf.errors import InvalidRequestError, LimitError, ModelError
from treeshelf.providers import hosted
from treeshelf.providers.base import LanguageModel
from treeshelf.types import EMPTY_SCOPE, LibrarianResult, StepEvent


def record_steps(steps: Steps[LibrarianResult]) -> Steps[LibrarianResult]:
    """Pass the steps on, and give their texts to the result as its `actions_taken`."""
    actions = []
    try:
        while True:
            actions.append((step := next(steps)).text)
            yield step
    except StopIteration as end:
        result: LibrarianResult = end.value
    return replace(result, actions_taken=actions)


class Librarian:
    def __init__(self, config: Config) -> None:
        self._config = config

    @cached_property
    def model(self) -> LanguageModel | None:
        """The configured language model. Raises `ModelError` if one is named but not set up."""
        name = self._config.language_model
        return hosted.language_model(name, self._config) if name else None

    def check_question(self, text: str) -> str:
        if not (question := to_storable(text).strip()):
            raise InvalidRequestError("The question is empty. Ask something.")
        if len(question) > (max_chars := self._config.limits.query_chars):
            raise LimitError(f"A question may have {max_chars:,} characters. Shorten it.")
        return question

    def ask(self, scope: Scope, question: str) -> LibrarianResult:
        """The result of `answer`, without its steps."""
        return run_steps(self.answer(scope, self.check_question(question)))

    def answer(
        self, scope: Scope, question: str, failure: ModelError | None = None
    ) -> Steps[LibrarianResult]:
        """Yield the steps and return the result. After a known `failure`, no model is tried."""
        with scope.view.answering():
            result = yield from record_steps(self._answer(scope, question, failure))
        return with_authors(scope.view, result)

    def _answer(
        self, scope: Scope, question: str, failure: ModelError | None
    ) -> Steps[LibrarianResult]:
        if scope.is_empty:
            return LibrarianResult(EMPTY_SCOPE)
        # These import Tantivy, which opening a library does not need.
        from treeshelf.assistant.agent_loop import AgentLoop
        from treeshelf.assistant.extractive import extractive_answer
        from treeshelf.assistant.question_filters import apply_exclusions, apply_filters

        scope, question, notices = apply_filters(scope, question)
        if scope.is_empty:
            return LibrarianResult(" ".join(notices))
        for notice in notices:
            yield StepEvent("notice", notice)
        extractive = extractive_answer(scope, question)
        try:
            if failure is None and self.model:
                loop = AgentLoop(self.model, apply_exclusions(scope, question), question)
                result = yield from loop.run()
                return replace(result, model=self.model.name)
        except ModelError as error:
            failure = error
        if failure is None:
            return (yield from extractive)
        yield StepEvent("notice", "The language model failed, so the answer is quoted without it")
        result = yield from extractive
        return replace(result, error=f"Answered without the language model. {failure}")
