import { type ReactNode, useState } from "react";
import { Button } from "./Button";

const STEP = 50;

/** A list that may have thousands of rows, shown some at a time. `row` gives an `li`. */
export function LongList<T>(props: { label: string; items: T[]; row: (item: T) => ReactNode }) {
  const [shown, setShown] = useState(STEP);
  const left = props.items.length - shown;
  return (
    <>
      <ul aria-label={props.label} className="divide-y">
        {props.items.slice(0, shown).map(props.row)}
      </ul>
      {left > 0 && (
        <Button className="mt-2 w-full" onClick={() => setShown(shown * 2)}>
          Show more ({left.toLocaleString()} left)
        </Button>
      )}
    </>
  );
}
