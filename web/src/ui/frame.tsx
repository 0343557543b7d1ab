// The bar at the top of a page, and the place for its view.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { link } from "../route";
import { chooseTheme, useTheme } from "../theme";
import { Tabs } from "./parts";

function ThemeSwitch() {
  const other = useTheme() === "dark" ? "light" : "dark";
  const label = `Use the ${other} theme`;
  return (
    <button type="button" class="icon" aria-label={label} onClick={() => chooseTheme(other)}>
      <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden="true">
        <circle cx="10" cy="10" r="7.5" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M10 2.5a7.5 7.5 0 0 1 0 15z" fill="currentColor" />
      </svg>
    </button>
  );
}

export function Frame(props: {
  views: [id: string, title: string, ...unknown[]][];
  current: string;
  page: string; // The reader starts at the top whenever it changes.
  subject: string;
  home?: string; // By default, the first view.
  children: ComponentChildren;
}) {
  const { views, page } = props;
  const main = useRef<HTMLElement>(null);
  const first = useRef(page);
  useLayoutEffect(() => {
    if (page === first.current) return;
    first.current = "";
    scrollTo(0, 0);
    // The link that led here may be gone.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [page]);
  const tabs = views.map(([id, title]) => ({ id, title, href: link(id) }));
  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={props.home ?? tabs[0]?.href}>
          Warpglass
        </a>
        <Tabs label="Views" current={props.current} tabs={tabs} />
        <span class="file">{props.subject}</span>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        {props.children}
      </main>
    </>
  );
}
