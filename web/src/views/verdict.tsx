import { type Bound, report, rerun } from "../data/report";
import { amount, count, share, time } from "../format";
import { link } from "../route";
import { Missing } from "../ui/missing";
import { Stat, Stats, Swatch } from "../ui/parts";
import { Term } from "../ui/tips";

export const BOUNDS: Record<Bound, { noun: string; meaning: string; next: [string, string] }> = {
  device: {
    noun: "the device",
    meaning: "Running kernels takes longer than anything else.",
    next: ["See the longest kernel's lines", link("kernels", 0)],
  },
  transfer: {
    noun: "transfers",
    meaning: "Copying data takes longer than anything else.",
    next: ["See the copies in the timeline", link("timeline")],
  },
  launch: {
    noun: "launches",
    meaning: "Starting kernels takes longer than their work.",
    next: ["See the gaps in the timeline", link("timeline")],
  },
  host: {
    noun: "the host",
    meaning: "The device waits for the CPU to give it work.",
    next: ["See what the host did", link("host")],
  },
};

function Shares({ shares }: { shares: Record<Bound, number> }) {
  const bounds = (Object.keys(BOUNDS) as Bound[]).sort((a, b) => shares[b] - shares[a]);
  return (
    <>
      <div class="stack">
        {bounds
          .filter((bound) => shares[bound] > 0)
          .map((bound) => (
            <i
              key={bound}
              data-term={`bound_${bound}`}
              style={{ flexGrow: shares[bound] * 1000, background: `var(--${bound})` }}
            />
          ))}
      </div>
      <ul class="shares">
        {bounds.map((bound) => (
          <li key={bound}>
            <Swatch colour={`var(--${bound})`} />
            <b>{share(shares[bound])}</b>
            <Term id={`bound_${bound}`} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function VerdictCard() {
  const { verdict, offload } = report;
  if (!verdict.bound || !verdict.shares) {
    return (
      <Missing title="No verdict" command="warpglass doctor">
        The run has no launch or copy with a time. This command checks the set-up:
      </Missing>
    );
  }
  const { noun, meaning, next } = BOUNDS[verdict.bound];
  const { phases } = offload;
  const cores = report.host?.cpu.steady_cores;
  return (
    <section class="card verdict">
      <p class="eyebrow">
        <Term id="verdict" />
      </p>
      <h2>Bound by {noun}</h2>
      <p class="soft">
        {meaning}{" "}
        {verdict.steady_ns < offload.program_ns / 2 &&
          "That holds in the steady state, which is under half of this run. "}
        <a href={next[1]}>{next[0]}</a>
      </p>
      {verdict.doubtful && (
        <p class="warning">
          In doubt, as counting slowed kernels. Settle it with <code>{rerun("--passes 2")}</code>
        </p>
      )}
      <Shares shares={verdict.shares} />
      <Stats>
        <Stat term="steady_state">{time(verdict.steady_ns)}</Stat>
        <Stat term="busy" label="Device busy">
          {time(offload.busy_ns)}
        </Stat>
        <Stat term="waits" label={count(offload.waits, "blocking wait")}>
          {time(offload.waiting_ns)}
        </Stat>
        {cores != null && <Stat term="cpu_use">{amount(cores)} cores</Stat>}
        <Stat term="start_up">{time(phases.start_up_ns)}</Stat>
        <Stat term="compile">{time(phases.compile_ns)}</Stat>
        <Stat term="shut_down">{time(phases.shut_down_ns)}</Stat>
        <Stat term="overhead" label="Warpglass">
          {time(report.overhead_ns)}
        </Stat>
      </Stats>
    </section>
  );
}
