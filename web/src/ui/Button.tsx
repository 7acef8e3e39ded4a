import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

export const LOOKS = {
  primary: "control bg-accent px-3 font-medium text-on-accent outline-offset-2 hover:bg-accent/90",
  outline: "control border border-edge/70 bg-paper px-3 font-medium hover:bg-ink/5",
  quiet:
    "control px-2 text-soft hover:bg-ink/5 hover:text-ink aria-pressed:bg-tint aria-pressed:text-accent",
};

type Props = ComponentProps<"button"> & { look?: keyof typeof LOOKS; icon?: LucideIcon };

export function Button({ look = "outline", icon: Icon, className = "", children, ...rest }: Props) {
  return (
    <button type="button" className={`${LOOKS[look]} ${className}`} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }) {
  return <Button look="quiet" aria-label={label} title={label} {...rest} />;
}
