import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { api, unwrap } from "../api/client";
import { invalidateLibrary, statusQuery } from "../api/queries";
import type { Schema } from "../api/types";
import { Button } from "../ui/Button";
import { duration, pluralize } from "../ui/format";
import { SkippedFiles } from "../ui/SkippedFiles";
import { ErrorNotice, Meter, ServerMessage, Spinner } from "../ui/status";

type Stage = Schema<"StageProgress">;

const BUSY_POLL_MS = 1_500;
const IDLE_POLL_MS = 15_000; // Another process may pause or resume.
const STAGES: Record<Stage["stage"], [label: string, unit: string]> = {
  text: ["Reading", "file"],
  ocr: ["Recognising text", "page"],
  vectors: ["Full vectors", "passage"],
  tables: ["Refining tables", "page"],
};
const STATES: Record<Stage["state"], string> = {
  running: "",
  waiting: "waiting",
  paused: "paused",
  stopped: "no process is working on it",
};

function StageRow({ stage, state, done, total, seconds_left }: Stage) {
  const [label, unit] = STAGES[stage];
  return (
    <div className="space-y-1.5">
      <p className="flex items-center gap-2">
        {state === "running" && <Spinner />}
        {label}: {done.toLocaleString()} of {pluralize(total, unit)}
        <span className="caption ml-auto">
          {seconds_left && seconds_left >= 1
            ? `about ${duration(seconds_left)} left`
            : STATES[state]}
        </span>
      </p>
      <Meter fraction={done / (total || 1)} className="w-full" />
    </div>
  );
}

/** A large job is slow to fetch, so this is done only when files arrive or a stage ends. */
function JobNotices({ stages }: { stages: Stage[] }) {
  const { data: jobs = [] } = useQuery({
    queryKey: ["jobs", ...stages.map(({ stage, total }) => (stage === "text" ? total : stage))],
    queryFn: () => unwrap(api.GET("/api/jobs")),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <>
      {[...new Set(jobs.flatMap((job) => job.notices))].map((notice) => (
        <p key={notice} className="caption">
          <ServerMessage text={notice} />
        </p>
      ))}
      <SkippedFiles files={jobs.flatMap((job) => job.skipped)} />
    </>
  );
}

/** Shows how far each stage of background work is, and lets the library's owner pause it. */
export function ImportProgress() {
  const mayPause = useQuery(statusQuery).data?.may_configure;
  const progress = useQuery({
    queryKey: ["library", "progress"],
    queryFn: () => unwrap(api.GET("/api/progress")),
    refetchInterval: ({ state }) =>
      state.data?.stages.some((each) => each.state !== "paused") ? BUSY_POLL_MS : IDLE_POLL_MS,
  }).data;
  const toggle = useMutation({
    mutationFn: () => unwrap(api.POST(progress?.paused ? "/api/resume" : "/api/pause")),
    onSuccess: invalidateLibrary,
  });
  if (!progress || !(progress.paused || progress.stages.length)) return null;
  const { paused, stages } = progress;
  const isUnread = stages.some(({ stage }) => stage === "text" || stage === "ocr");
  return (
    <section aria-label="Background work" className="card space-y-3 px-4 py-3">
      <div className="flex items-center justify-between gap-4">
        <p>
          <span className="font-medium">Background work{paused && " is paused"}.</span>{" "}
          <span className="text-muted">
            {!isUnread
              ? "Every document can be searched already."
              : paused
                ? "A few files at a time are still read."
                : "Each file can be searched once it is read."}
          </span>
        </p>
        {mayPause && (
          <Button icon={paused ? Play : Pause} onClick={() => toggle.mutate()}>
            {paused ? "Resume" : "Pause"}
          </Button>
        )}
      </div>
      <ErrorNotice error={toggle.error} />
      {stages.map((each) => (
        <StageRow key={each.stage} {...each} />
      ))}
      {stages.length > 0 && <JobNotices stages={stages} />}
    </section>
  );
}
