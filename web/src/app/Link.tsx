import type { ComponentProps } from "react";
import { addressOf, go, narrow, place } from "./navigation";
import type { Place } from "./place";

type Click = Pick<MouseEvent, "metaKey" | "ctrlKey" | "shiftKey" | "altKey">;

export const opensElsewhere = (click: Click) =>
  click.metaKey || click.ctrlKey || click.shiftKey || click.altKey;

/** A real link, so that it can be copied or opened in a new tab. `to` is read as the place moves. */
export function Link({ to, ...rest }: ComponentProps<"a"> & { to: () => Place }) {
  place.useValue();
  narrow.useValue();
  return (
    <a
      href={addressOf(to())}
      onClick={(event) => {
        if (opensElsewhere(event)) return;
        event.preventDefault();
        go(to());
      }}
      {...rest}
    />
  );
}
