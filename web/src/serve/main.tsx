// The pages of `warpglass serve`.
import { type ComponentChildren, render } from "preact";
import { useRoute } from "../route";
import { Frame } from "../ui/frame";
import { watchTips } from "../ui/tips";
import { GlossaryView } from "../views/glossary";
import { CalculatorView } from "./calculator";
import { facts } from "./facts";
import { LiveView } from "./live/view";
import { ResultsView } from "./results";
import { WorkbenchView } from "./workbench/view";

type View = [id: string, title: string, (props: { route: string[] }) => ComponentChildren];

const LIVE: View = ["live", "Live", LiveView];
const VIEWS: View[] = facts.monitor_only
  ? [LIVE]
  : [
      LIVE,
      ["workbench", "Workbench", WorkbenchView],
      ["occupancy", "Occupancy", CalculatorView],
      ["results", "Results", ResultsView],
      ["glossary", "Glossary", GlossaryView],
    ];

function App() {
  const [name, ...route] = useRoute();
  const [id, , Shown] = VIEWS.find(([each]) => each === name) ?? LIVE;
  return (
    <Frame views={VIEWS} current={id} page={id} subject={facts.host}>
      <Shown key={route.join("/")} route={route} />
    </Frame>
  );
}

const root = document.getElementById("app");
if (root) render(<App />, root);
watchTips();
