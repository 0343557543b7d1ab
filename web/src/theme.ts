// The page follows the system's colours until the reader chooses.
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const KEY = "warpglass-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

// Sandboxed viewers have no storage.
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let chosen = withStorage((storage) => storage.getItem(KEY));
const listeners = new Set<(theme: Theme) => void>();

function apply(): Theme {
  const isDark = chosen ? chosen === "dark" : system.matches;
  const theme = isDark ? "dark" : "light";
  document.documentElement.dataset.theme = theme;
  for (const listener of listeners) listener(theme);
  return theme;
}

let current = apply();
system.addEventListener("change", () => {
  current = apply();
});

export function chooseTheme(theme: Theme): void {
  chosen = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
  current = apply();
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(current);
  useEffect(() => {
    listeners.add(setTheme);
    return () => void listeners.delete(setTheme);
  }, []);
  return theme;
}
