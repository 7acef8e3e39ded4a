/** A thin bar that repeats a figure printed beside it. `share` runs from 0 to 1. */
export function Meter({ share, className }: { share: number; className: string }) {
  return (
    <span aria-hidden className={`block h-1 overflow-hidden rounded-full bg-ink/10 ${className}`}>
      <span
        className="block h-full bg-accent transition-[width]"
        style={{ width: `${share * 100}%` }}
      />
    </span>
  );
}
