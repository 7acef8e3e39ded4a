import { Ellipsis, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef } from "react";
import { mayWrite } from "../app/access";
import { IconButton } from "./Button";
import { createStore } from "./store";
import { attempt } from "./toasts";

/** A read-only user is offered just those that are marked `onlyReads`. */
export type Action = { label: string; icon: LucideIcon; run: () => unknown; onlyReads?: boolean };
/** Groups of actions. Those that are `false` do not apply and are left out. */
export type Actions = (Action | false)[][];

type Shown = { groups: Action[][]; x: number; y: number; opener: HTMLElement | null };

const MARGIN_PX = 8;
const shown = createStore<Shown | null>(null);

export function openMenu(actions: Actions, at: Element | { x: number; y: number }) {
  const box = at instanceof Element ? at.getBoundingClientRect() : { left: at.x, bottom: at.y };
  const opener = document.activeElement as HTMLElement | null;
  const isOffered = (action: Action | false): action is Action =>
    !!action && (mayWrite() || !!action.onlyReads);
  const groups = actions.map((group) => group.filter(isOffered)).filter((group) => group.length);
  if (groups.length) shown.set({ groups, x: box.left, y: box.bottom + 2, opener });
}

export function MenuButton(props: { label: string; icon?: LucideIcon; actions: () => Actions }) {
  return (
    <IconButton
      label={props.label}
      icon={props.icon ?? Ellipsis}
      aria-haspopup="menu"
      onClick={(event) => openMenu(props.actions(), event.currentTarget)}
    />
  );
}

function Menu({ groups, x, y, opener }: Shown) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const menu = ref.current as HTMLDivElement;
    const fit = (at: number, room: number) => `${Math.max(0, Math.min(at, room - MARGIN_PX))}px`;
    menu.style.left = fit(x, innerWidth - menu.offsetWidth);
    menu.style.top = fit(y, innerHeight - menu.offsetHeight);
    menu.querySelector("button")?.focus();
  }, [x, y]);

  function close() {
    shown.set(null);
    opener?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    const items = [...event.currentTarget.querySelectorAll("button")];
    const at = items.indexOf(document.activeElement as HTMLButtonElement);
    const to = { ArrowUp: at - 1, ArrowDown: (at + 1) % items.length, Home: 0, End: -1 }[event.key];
    if (event.key === "Enter" || event.key === " ") return;
    event.preventDefault();
    if (to !== undefined) items.at(to)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
  }

  return (
    <>
      <div aria-hidden className="fixed inset-0 z-50" onClick={close} />
      <div
        ref={ref}
        role="menu"
        aria-label="Actions"
        onKeyDown={onKeyDown}
        className="card fixed z-50 max-h-dvh min-w-52 divide-y overflow-auto shadow-xl"
      >
        {groups.map((group, index) => (
          <div key={index} role="group" className="p-1">
            {group.map((action) => (
              <button
                key={action.label}
                type="button"
                role="menuitem"
                onPointerMove={(event) => event.currentTarget.focus()}
                onClick={() => {
                  close();
                  attempt(action.run);
                }}
                className="control flex w-full justify-start gap-2.5 px-2.5 focus:bg-ink/5"
              >
                <action.icon aria-hidden className="text-soft" />
                {action.label}
              </button>
            ))}
          </div>
        ))}
      </div>
    </>
  );
}

export function MenuHost() {
  const menu = shown.useValue();
  return menu && <Menu {...menu} />;
}
