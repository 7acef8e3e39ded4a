import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";

export const Spinner = () => <LoaderCircle aria-hidden className="motion-safe:animate-spin" />;

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <p
      role="status"
      className="flex items-center justify-center gap-2 p-8 text-muted transition-opacity delay-300 starting:opacity-0"
    >
      <Spinner />
      {children}
    </p>
  );
}

/** Shows a message from the server, with the parts between backticks as code. */
export const ServerMessage = ({ text }: { text: string }) =>
  text
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));

export function EmptyState(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="mx-auto flex max-w-md flex-col items-center gap-2 px-6 py-12 text-center">
      <props.icon aria-hidden className="mb-1 size-7 stroke-[1.25] text-muted" />
      <p className="font-medium wrap-anywhere">{props.title}</p>
      <div className="space-y-4 text-muted">{props.children}</div>
    </div>
  );
}

export function Notice({ failed, children }: { failed?: boolean; children: ReactNode }) {
  const Icon = failed ? CircleAlert : Info;
  return (
    <div
      role={failed ? "alert" : "status"}
      className={`flex gap-2 rounded-md px-3 py-2 font-sans text-sm ${failed ? "bg-danger-soft text-danger" : "bg-warn-soft text-warn"}`}
    >
      <Icon aria-hidden className="mt-0.5" />
      <div className="min-w-0 flex-1 wrap-anywhere">
        {typeof children === "string" ? <ServerMessage text={children} /> : children}
      </div>
    </div>
  );
}

/** Ends an action that the user has cancelled. It is not a failure, so it is not reported. */
export class CancelledError extends Error {}

export const ErrorNotice = ({ error }: { error: Error | null }) =>
  error && !(error instanceof CancelledError) && <Notice failed>{error.message}</Notice>;

/** Renders a query's data, or its loading or error state. */
export function QueryResult<T>(props: {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}) {
  const { data, error, refetch } = props.query;
  if (data !== undefined) return props.children(data);
  if (!error) return <Loading />;
  return (
    <div className="mx-auto w-full max-w-lg space-y-3 p-4">
      <ErrorNotice error={error} />
      <Button onClick={() => refetch()}>Try again</Button>
    </div>
  );
}

/** A decorative bar for a figure that is printed beside it. `fraction` runs from 0 to 1. */
export function Meter({ fraction, className }: { fraction: number; className: string }) {
  return (
    <span aria-hidden className={`block h-1 overflow-hidden rounded-full bg-fg/10 ${className}`}>
      <span
        className="block h-full bg-accent transition-[width]"
        style={{ width: `${fraction * 100}%` }}
      />
    </span>
  );
}
