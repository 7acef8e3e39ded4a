import { createPreference, createStore, mediaStore } from "../ui/store";

export type Theme = "system" | "light" | "dark";

export const theme = createPreference<Theme>("theme", "system");
export const dark = createStore(false);

export function followTheme() {
  const systemIsDark = mediaStore("(prefers-color-scheme: dark)");
  function apply() {
    const isDark = theme.get() === "system" ? systemIsDark.get() : theme.get() === "dark";
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    dark.set(isDark);
  }
  theme.subscribe(apply);
  systemIsDark.subscribe(apply);
  apply();
}
