// What the host did: its sampled stacks, and its API calls.
import { useMemo, useState } from "preact/hooks";
import {
  type Call,
  type Cause,
  type Figure,
  type Frame,
  type Host,
  type HostState,
  report,
  rerun,
} from "../data/report";
import { amount, count, exact, fileName, NONE, place, share, time } from "../format";
import { ratio, sum } from "../numbers";
import { link } from "../route";
import { Flame, FlameGraph } from "../ui/flame";
import { Missing } from "../ui/missing";
import { FILLS } from "../ui/palette";
import { Card, Choice, Legend, Remarks, Search, Title } from "../ui/parts";
import { figures, meters, Table } from "../ui/table";
import { Term } from "../ui/tips";

const STATES: Record<HostState, [name: string, colour: string]> = {
  computing: ["Computing", FILLS.enqueue],
  sleeping: ["Sleeping", FILLS.compile],
  waiting: ["Waiting", FILLS.wait],
  io: ["Reading or writing", FILLS.copy],
  blocked: ["Blocked", FILLS.kernel],
};

const PERIODS = [
  ["While the device was idle", "idle_ns"],
  ["During start-up and compiling", "start_up_ns"],
  ["In the whole run", "time_ns"],
] as const;

function whereIs({ file, line, module }: Frame): string {
  return file ? place(file, line) : fileName(module ?? "");
}

function isOfLibrary({ file, module }: Frame): boolean {
  return file ? /\/lib\/python|-packages\//.test(file) : /\.so\b/.test(module ?? "");
}

// The first level splits the stacks by what their thread was doing.
function flameOf(host: Host, period: number, hasAllThreads: boolean) {
  const [title, figure] = PERIODS[period] ?? PERIODS[0];
  const root = new Flame(title, FILLS.other);
  let inferred = 0;
  for (const stack of host.stacks) {
    if (stack[figure] <= 0 || !(stack.feeder || hasAllThreads)) continue;
    const [state, colour] = STATES[stack.state];
    let node = root.child(state, colour);
    for (const frame of stack.frames.flatMap((index) => host.frames[index] ?? [])) {
      const whole = frame.name === frame.short_name ? "" : frame.name.slice(0, 400);
      const fill = isOfLibrary(frame) ? `color-mix(in srgb, ${colour} 55%, white)` : colour;
      node = node.child(frame.short_name, fill, `${whereIs(frame)}\n${whole}`);
    }
    if (stack.frames.length === 0) node = node.child("(no stack)", colour);
    node.add(stack[figure]);
    if (stack.inferred) inferred += stack[figure];
  }
  return { root, inferred };
}

function Stacks({ host }: { host: Host }) {
  const hasIdle = host.stacks.some((stack) => stack.feeder && stack.idle_ns > 0);
  const [period, setPeriod] = useState(hasIdle ? 0 : 2);
  const [threads, setThreads] = useState(host.stacks.some((stack) => stack.feeder) ? 0 : 1);
  const [search, setSearch] = useState("");
  const { root, inferred } = useMemo(
    () => flameOf(host, period, threads === 1),
    [host, period, threads],
  );
  const controls = (
    <>
      <Choice label="Time" options={PERIODS.map(([t]) => t)} chosen={period} onChoose={setPeriod} />
      <Choice
        label="Threads"
        options={["Those that feed the device", "All"]}
        chosen={threads}
        onChoose={setThreads}
      />
      <Search label="Find a function" text={search} onText={setSearch} />
    </>
  );
  return (
    <Card title={<Term id="flame_graph" />} aside={controls}>
      {root.ns > 0 ? (
        <FlameGraph key={`${period} ${threads}`} root={root} search={search} />
      ) : (
        <p class="soft">No sample fell in this time.</p>
      )}
      <div class="spread caption">
        <Legend items={Object.values(STATES)} />
        <span>Libraries are paler. Choose a box to zoom. Arrow keys move, and Esc zooms out.</span>
      </div>
      {inferred > 0 && (
        <p class="caption">
          Stacks are <Term id="inferred">inferred</Term> for {share(inferred / root.ns)} of this
          time.
        </p>
      )}
      <Remarks remarks={host.limits} />
    </Card>
  );
}

function frameName(host: Host, index: Figure): string | undefined {
  const frame = index === null ? undefined : host.frames[index];
  return frame?.file ? `${frame.name} (${whereIs(frame)})` : frame?.short_name;
}

function idleTime(host: Host): number {
  return sum(host.stacks, (stack) => (stack.feeder ? stack.idle_ns : 0));
}

// As in the text report: shares of fewer samples than this are chance.
function hasEnoughSamples(host: Host): boolean {
  return (idleTime(host) / 1e9) * host.rate_hz >= 5;
}

export function Causes({ host, isBrief }: { host: Host; isBrief?: boolean }) {
  if (host.causes.length === 0 || !hasEnoughSamples(host)) return null;
  const idle = idleTime(host);
  return (
    <Card
      title="While the device was idle, the host was"
      aside={isBrief && <a href={link("host")}>Flame graph</a>}
    >
      <Table<Cause>
        label="Causes of idle time"
        first={6}
        rows={isBrief ? host.causes.slice(0, 3) : host.causes}
        columns={[
          {
            title: "State",
            term: "host_state",
            kind: "text",
            value: (row) => STATES[row.state][0],
          },
          {
            title: "In",
            kind: "name",
            value: ({ frame, callee }) =>
              [frame, callee].flatMap((index) => frameName(host, index) ?? []).join(" › ") || NONE,
          },
          figures("Idle time", "idle_cause", (row) => row.idle_ns, time),
          meters("Share", "share", (row) => ratio(row.idle_ns, idle)),
        ]}
      />
    </Card>
  );
}

function Functions({ host }: { host: Host }) {
  const rows = host.functions.flatMap((each) => {
    const frame = host.frames[each.frame];
    return frame ? [{ ...each, frame }] : [];
  });
  const idle = idleTime(host);
  if (rows.length === 0 || !hasEnoughSamples(host)) return null;
  return (
    <Card title="Functions that kept the device idle">
      <Table<(typeof rows)[number]>
        label="Functions"
        first={10}
        rows={rows}
        columns={[
          {
            title: "Function",
            kind: "name",
            value: (row) => row.frame.short_name,
            show: ({ frame }) => <span title={frame.name}>{frame.short_name}</span>,
          },
          { title: "In", kind: "text", value: (row) => whereIs(row.frame) },
          {
            title: "Mostly",
            term: "host_state",
            kind: "text",
            value: (row) => STATES[row.state][0],
          },
          figures("Itself", "self_time", (row) => row.self_idle_ns, time),
          figures("With callees", "idle_cause", (row) => row.idle_ns, time),
          meters("Of the idle time", "idle_cause", (row) => ratio(row.idle_ns, idle)),
        ]}
      />
    </Card>
  );
}

export function HostView() {
  const { host, calls } = report;
  const inCalls = sum(calls, (call) => call.time_ns);
  return (
    <>
      <Title title="Host">
        {host && (
          <>
            <Term id="samples">{count(host.samples, "sample")}</Term>, at {exact(host.rate_hz)} a
            second. The <Term id="cpu_use">CPU use</Term> of the whole run was{" "}
            {amount(host.cpu.cores)} cores.
          </>
        )}
      </Title>
      {host ? (
        <>
          <Causes host={host} />
          <Stacks host={host} />
          <Functions host={host} />
        </>
      ) : (
        <Missing title="No flame graph" command={rerun("--sample-rate 100")}>
          The run sampled no call stacks. This command does:
        </Missing>
      )}
      <Card title="API calls">
        <Table<Call>
          label="API calls"
          first={12}
          rows={calls}
          columns={[
            { title: "Function", kind: "name", value: (call) => call.name },
            figures("Errors", "errors", (call) => call.errors || null, exact),
            figures("Count", "count", (call) => call.count, exact),
            figures("Longest", "call_time", (call) => call.max_ns, time),
            figures("Time", "call_time", (call) => call.time_ns, time),
            meters("Share", "share", (call) => ratio(call.time_ns, inCalls)),
          ]}
        />
      </Card>
    </>
  );
}
