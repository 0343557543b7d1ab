// The address names the view, so that links, bookmarks and the back button work.
import { useEffect, useState } from "preact/hooks";

export function link(...steps: (string | number)[]): string {
  return `#${steps.map(encodeURIComponent).join("/")}`;
}

function steps(): string[] {
  try {
    return location.hash.slice(1).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function useRoute(): string[] {
  const [route, setRoute] = useState(steps);
  useEffect(() => {
    const follow = () => setRoute(steps());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
