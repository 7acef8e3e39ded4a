import { ListFilter } from "lucide-react";

type Props = {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (text: string) => void;
  className?: string;
};

/** A box that narrows a list. Escape clears it, and Enter submits no form around it. */
export function FilterInput({ label, placeholder = "Filter", value, onChange, className }: Props) {
  return (
    <div className="relative flex min-w-0 flex-1 items-center">
      <ListFilter aria-hidden className="pointer-events-none absolute left-2 text-muted" />
      <input
        aria-label={label}
        placeholder={placeholder}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" || (event.key === "Escape" && value)) event.preventDefault();
          if (event.key === "Escape") onChange("");
        }}
        className={`field pl-8 ${className ?? ""}`}
      />
    </div>
  );
}
