"""Whisper on this machine, thirty seconds at a time, with the safeguards of its paper."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from treeshelf.core.audio import Transcript
from treeshelf.core.errors import ModelError
from treeshelf.core.providers import Segment
from treeshelf.inference.local.files import read_json
from treeshelf.inference.speech import weights
from treeshelf.inference.speech.sound import RATE, WINDOW, Samples, Tape, spectrogram

_TICK = RATE // 50  # samples in a step of Whisper's time tokens
_SHORTEST = RATE // 5
_SILENCE = 0.001  # of full scale. Whisper makes words up for silence
_TEMPERATURES = (0.0, 0.2, 0.4, 0.6)
_MOST_REPETITION = 2.4  # how many times smaller zlib makes the text
_LEAST_LOG_PROBABILITY = -1.0  # of a token, on average
_NO_SPEECH = 0.6


def transcribe(path: Path, so_far: Transcript, name: str, work_seconds: float) -> Transcript:
    """Goes on from `so_far.resume_at`, and stops after about `work_seconds`."""
    tape, start = Tape(path), round((so_far.resume_at or 0) * RATE)
    segments, language, deadline = list(so_far.segments), so_far.language, None
    while len(samples := tape.window(start)) >= _SHORTEST:
        if deadline and time.monotonic() > deadline:
            return replace(
                so_far, segments=tuple(segments), language=language, resume_at=start / RATE
            )
        deadline = deadline or time.monotonic() + work_seconds
        heard, used = [], len(samples)
        if np.abs(samples).max() >= _SILENCE:
            model = _load(name)
            tokens, spoken = model.hear(samples, language)
            heard, used = model.segments(tokens, start, len(samples))
            language = spoken if heard else language
        segments += heard
        start += used
    return replace(so_far, segments=tuple(segments), language=language, resume_at=None)


class _Model:
    def __init__(self, name: str) -> None:
        folder = weights.locate(name)
        self._whisper = ctranslate2.models.Whisper(str(weights.converted(folder)), intra_threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        generation = read_json(folder, "generation_config.json")
        self._languages = {token.strip("<|>") for token in generation.get("lang_to_id", ())}
        self._first_special = generation["eos_token_id"]
        self._first_time = generation["no_timestamps_token_id"] + 1

    def hear(self, samples: Samples, language: str | None) -> tuple[list[int], str]:
        """No tokens if there is no speech. A reading that loops or is unlikely is tried again."""
        features = spectrogram(samples, self._whisper.n_mels)[None]
        encoded = self._whisper.encode(ctranslate2.StorageView.from_array(features))
        prompt = ["<|startoftranscript|>"]
        if self._whisper.is_multilingual:
            language = language or self._whisper.detect_language(encoded)[0][0][0].strip("<|>")
            if language not in self._languages:
                raise ModelError(
                    f"Whisper knows no language {language!r}. Set `transcription_language` to a "
                    "code such as en or de, or leave it out."
                )
            prompt += [f"<|{language}|>", "<|transcribe|>"]
        readings = []
        for temperature in _TEMPERATURES:
            ctranslate2.set_random_seed(0)
            sampling = {"beam_size": 1, "sampling_topk": 0, "sampling_temperature": temperature}
            (result,) = self._whisper.generate(
                encoded,
                [prompt],
                return_scores=True,
                return_no_speech_prob=True,
                **(sampling if temperature else {}),
            )
            tokens, likely = result.sequences_ids[0], result.scores[0] >= _LEAST_LOG_PROBABILITY
            if result.no_speech_prob > _NO_SPEECH and not likely:
                return [], language or "en"
            text = self._text(tokens).encode()
            varied = len(text) <= _MOST_REPETITION * len(zlib.compress(text))
            readings.append((varied, result.scores[0], tokens))
            if varied and likely:
                break
        return max(readings)[2], language or "en"

    def segments(self, tokens: Sequence[int], start: int, length: int) -> tuple[list[Segment], int]:
        """And how many samples they use up. Speech that the window cut off is left for the next."""
        spans: list[tuple[int, int, list[int]]] = []
        opened, words, cut = 0, list[int](), False
        for token in tokens:
            if token < self._first_time:
                words.append(token)
                continue
            at = min((token - self._first_time) * _TICK, length)
            if words:
                spans.append((opened, at, words))
            opened, words, cut = at, [], not words
        used = length
        if length == WINDOW and (words or cut) and spans and spans[-1][1] >= RATE:
            used = spans[-1][1]
        elif words:
            spans.append((opened, length, words))
        return [
            Segment(text, (round((start + begin) / RATE, 2), round((start + end) / RATE, 2)))
            for begin, end, said in spans
            if begin < length and (text := self._text(said))
        ], used

    def _text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode([t for t in tokens if t < self._first_special]).strip()


@lru_cache(maxsize=1)
def _load(name: str) -> _Model:
    return _Model(name)
