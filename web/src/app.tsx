import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { report } from "./data/report";
import { frontPage } from "./data/server";
import { fileName } from "./format";
import { useRoute } from "./route";
import { Frame } from "./ui/frame";
import { Missing } from "./ui/missing";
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
  const page = `${id}/${route[0] ?? ""}`;
  const subject =
    report.runs.length > 1 ? `${report.runs.length} results` : fileName(report.run.file);
  return (
    <Frame views={VIEWS} current={id} page={page} subject={subject} home={frontPage}>
      <Guarded key={page}>
        <Shown route={route} />
      </Guarded>
    </Frame>
  );
}
