import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { report } from "./data/report";
import { fileName } from "./format";
import { link, useRoute } from "./route";
import { chooseTheme, useTheme } from "./theme";
import { Missing } from "./ui/missing";
import { Tabs } from "./ui/parts";
import { GlossaryView } from "./views/glossary";
import { HostView } from "./views/host";
import { KernelView } from "./views/kernel/page";
import { KernelsView } from "./views/kernels";
import { RangesView } from "./views/ranges";
import { RooflineView } from "./views/roofline";
import { SummaryView } from "./views/summary";
import { TimelineView } from "./views/timeline/view";

type View = (props: { route: string[] }) => ComponentChildren;

const VIEWS: [id: string, title: string, View][] = [
  ["summary", "Summary", SummaryView],
  ["timeline", "Timeline", TimelineView],
  [
    "kernels",
    "Kernels",
    ({ route }) => (route[0] ? <KernelView route={route} /> : <KernelsView />),
  ],
  ["roofline", "Roofline", RooflineView],
  ["host", "Host", HostView],
  ["ranges", "Ranges", RangesView],
  ["glossary", "Glossary", GlossaryView],
];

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

// A part that is damaged costs only the view that needs it.
function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary(console.error);
  if (!error) return children;
  return (
    <Missing title="This view cannot be shown">
      {String(error)}. The file may be damaged: write it again with <code>warpglass report</code>.
    </Missing>
  );
}

export function App() {
  const [name, ...route] = useRoute();
  const [id, , Shown] = VIEWS.find(([each]) => each === name) ?? ["summary", "", SummaryView];
  const main = useRef<HTMLElement>(null);
  const page = `${id}/${route[0] ?? ""}`;
  const first = useRef(page);
  useLayoutEffect(() => {
    if (page === first.current) return;
    first.current = "";
    scrollTo(0, 0);
    // The link that led here may be gone.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [page]);
  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={link("summary")}>
          Warpglass
        </a>
        <Tabs
          label="Views"
          current={id}
          tabs={VIEWS.map(([each, title]) => ({ id: each, title, href: link(each) }))}
        />
        <span class="file">
          {report.runs.length > 1 ? `${report.runs.length} results` : fileName(report.run.file)}
        </span>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        <Guarded key={page}>
          <Shown route={route} />
        </Guarded>
      </main>
    </>
  );
}
