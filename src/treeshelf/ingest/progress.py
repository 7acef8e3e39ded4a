"""How far each stage is and how long is left, for a user or for one job."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from treeshelf.ingest.runner import is_dead
from treeshelf.storage import jobs, tasks, throughput
from treeshelf.storage.database import Transaction
from treeshelf.storage.jobs import JobState
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import IMPORT_STAGES, Stage, WorkLeft
from treeshelf.storage.throughput import Throughput
from treeshelf.types import Job, JobFile, JobStage, Progress, StageName, StageProgress, StageState

# With less than this measured, the estimate for a long queue swings by hours.
_MIN_ITEMS = 4
_MIN_SECONDS = 1.0
_MAX_SIZE_RATIO = 20  # Short notes say nothing of how long books will take.


@dataclass(frozen=True)
class ProgressReporter:
    """Everything is read from the database, so it does not matter which process does the work."""

    store: Store
    is_working_here: Callable[[], bool]

    def overall(self, owner: str) -> Progress:
        with self.store.read() as tx:
            is_paused, running = tasks.is_paused(tx), _list_running(tx)
            is_attended = bool(running) or self.is_working_here() or throughput.is_any_recent(tx)
            idle: StageState = "paused" if is_paused else "waiting" if is_attended else "stopped"
            stages = []
            for stage, left in tasks.count_left(tx, owner).items():
                measured = throughput.load(tx, owner, stage)
                is_running = (owner, stage) in running or (measured.is_recent and not is_paused)
                rate, seconds_left = _estimate(stage, measured, left, is_running and not is_paused)
                name: StageName = stage.value
                state = "running" if is_running else idle
                total = measured.done + left.items
                stages.append(StageProgress(name, state, measured.done, total, rate, seconds_left))
        return Progress(is_paused, stages)

    def job(self, owner: str, job_id: str) -> Job:
        with self.store.read() as tx:
            state, is_paused = jobs.load_state(tx, owner, job_id), tasks.is_paused(tx)
            files = [_build_job_file(row, state) for row in state.files]
            present = {file.stage for file in files}
            stage = next((each for each in IMPORT_STAGES if each.value in present), None)
            left, total, rate, seconds_left = WorkLeft(0, 0), len(files), None, None
            if stage:
                left, measured = _count_left(stage, files, state), throughput.load(tx, owner, stage)
                is_running = measured.is_recent or (owner, stage) in _list_running(tx)
                rate, seconds_left = _estimate(stage, measured, left, is_running and not is_paused)
            if stage is Stage.OCR:
                total = left.items + jobs.count_ocr_results(tx, job_id)
            elif stage is Stage.VECTORS:
                total = sum(file.chunk_count for file in files)
        read = [file for file in files if file.stage in ("vectors", "done")]
        model_errors = {row.embed_error for row in state.files if row.embed_error}
        return Job(
            job_id=job_id,
            stage=cast(JobStage, stage.value) if stage else "done",
            done=total - left.items,
            total=total,
            rate=rate,
            seconds_left=seconds_left,
            total_files=len(files),
            success_count=sum(not file.error for file in read),
            failure_count=sum(bool(file.error) for file in read),
            unchanged_count=sum(file.unchanged for file in read),
            unsupported_count=sum(file.code == "unsupported" for file in state.skipped),
            skipped=state.skipped,
            notices=[
                *state.notices,
                *(f"Full vectors could not be made. {e}" for e in model_errors),
            ],
            files=files,
            paused=is_paused,
        )

    def describe_pause(self, owner: str, job_id: str) -> str | None:
        """Say what a pause holds of a job, if anything."""
        with self.store.read() as tx:
            left = tasks.count_left(tx, owner, job_id) if tasks.is_paused(tx) else {}
        units = {
            Stage.TEXT: "files to read",
            Stage.OCR: "scanned pages to read",
            Stage.VECTORS: "passages to give full vectors",
        }
        counts = "; ".join(f"{unit}: {left[s].items:,}" for s, unit in units.items() if s in left)
        return f"Background work is paused until `treeshelf resume` ({counts})." if counts else None


def _list_running(tx: Transaction) -> set[tuple[str, Stage]]:
    """List the users and stages for which a living process holds a task."""
    return {(owner, stage) for worker, owner, stage in tasks.list_held(tx) if not is_dead(worker)}


def _estimate(
    stage: Stage, measured: Throughput, left: WorkLeft, is_running: bool
) -> tuple[float | None, float | None]:
    """Return the items per second, and the seconds left."""
    is_little_left = left.items <= _MIN_ITEMS * measured.done
    is_enough = is_little_left or (measured.done >= _MIN_ITEMS and measured.seconds >= _MIN_SECONDS)
    if not (is_running and is_enough and measured.items and measured.seconds):
        return None, None
    rate = measured.items / measured.seconds
    seconds = left.items / rate
    if stage is Stage.TEXT and left.size and measured.size:
        if left.size / left.items > _MAX_SIZE_RATIO * measured.size / measured.items:
            return rate, None
        # A file's cost depends only partly on its size, so the two estimates are averaged.
        seconds = math.sqrt(seconds * measured.seconds * left.size / measured.size)
    return rate, seconds


def _build_job_file(row: Any, state: JobState) -> JobFile:
    # A text task beside OCR tasks only publishes the pages read so far.
    order = (Stage.OCR, Stage.TEXT, Stage.VECTORS)
    stage: Any = next((s.value for s in order if (row.id, s) in state.pending), "done")
    is_read = stage in ("vectors", "done")
    return JobFile(
        id=row.id,
        filename=row.filename,
        library_path=row.library_path,
        status=row.status,
        stage=stage,
        error=row.error if is_read else None,
        error_code=row.error_code if is_read else None,
        unchanged=bool(row.unchanged) and not row.error and is_read,
        chunk_count=row.chunk_count,
        embedded_count=row.embedded_count,
    )


def _count_left(stage: Stage, files: list[JobFile], state: JobState) -> WorkLeft:
    waiting = [row for row, file in zip(state.files, files, strict=True) if file.stage == stage]
    if stage is Stage.TEXT:
        return WorkLeft(len(waiting), sum(row.size for row in waiting))
    if stage is Stage.OCR:
        return WorkLeft(sum(state.pending[row.id, stage] for row in waiting), 0)
    return WorkLeft(sum(row.chunk_count - row.embedded_count for row in waiting), 0)
