import { scaleLinear } from "d3-scale";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Curve, Occupancy, Shape } from "../../data/details";
import { amount, capital, count, exact, extent, share } from "../../format";
import { volume } from "../../numbers";
import { Chart } from "../../ui/chart";
import { Missing } from "../../ui/missing";
import { Card, Choice, Stat, Stats, Tag } from "../../ui/parts";
import { meters, Table } from "../../ui/table";
import { Term } from "../../ui/tips";
import type { TabProps } from "./page";

function sharedSize(size: number): string {
  return size > 0 && size % 1024 === 0 ? `${size / 1024} KiB` : `${exact(size)} B`;
}

const SETTINGS: Record<Curve["setting"], [title: string, term: string, (n: number) => string]> = {
  group_size: ["group size", "group", exact],
  registers: ["registers", "registers", exact],
  shared_bytes: ["shared memory", "shared", sharedSize],
};

function powerTicks(end: number, room: number): number[] {
  const step = 2 ** Math.ceil(Math.log2((end * 64) / room));
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, i) => i * step);
}

function CurveCard({ curve: { setting, current, steps } }: { curve: Curve }) {
  const [title, term, format] = SETTINGS[setting];
  const end = steps.at(-1)?.[0] ?? 1;
  const stretches = steps.map(([to, level], i) => ({ from: steps[i - 1]?.[0] ?? 0, to, level }));
  const now = stretches.find(({ to }) => current <= to)?.level ?? 0;
  return (
    <Card
      title={
        <>
          By <Term id={term}>{title}</Term>
        </>
      }
      aside={`Now ${format(current)}`}
    >
      <Chart
        label={`Occupancy by ${title}`}
        height={210}
        x={{ scale: scaleLinear([0, end], []), ticks: (room) => powerTicks(end, room), format }}
        y={{
          scale: scaleLinear([0, 100], []),
          ticks: () => [0, 25, 50, 75, 100],
          format: (level) => `${level}%`,
        }}
      >
        {(x, y) => (
          <>
            {stretches.map(({ from, to, level }) => (
              <rect
                key={to}
                class="area"
                x={x(from)}
                width={x(to) - x(from)}
                y={y(level)}
                height={y(0) - y(level)}
                data-tip={`Up to ${format(to)}: ${share(level / 100)}`}
              />
            ))}
            <polyline
              class="curve"
              points={stretches
                .map(({ from, to, level }) => `${x(from)},${y(level)} ${x(to)},${y(level)}`)
                .join(" ")}
            />
            <circle
              class="now"
              cx={x(current)}
              cy={y(now)}
              r="6"
              data-tip={`This launch: ${format(current)}, ${share(now / 100)}`}
            />
          </>
        )}
      </Chart>
      <details class="inner">
        <summary>As a table</summary>
        <Table<Curve["steps"][number]>
          label={`Steps of occupancy by ${title}`}
          rows={steps}
          columns={[
            { title: "Up to", term, kind: "name", value: ([to]) => to, show: ([to]) => format(to) },
            meters("Occupancy", "occupancy", ([, level]) => level / 100),
          ]}
        />
      </details>
    </Card>
  );
}

function Limits({ occupancy }: { occupancy: Occupancy }) {
  const cell = (index: number) => (row: string[]) => row[index];
  return (
    <div class="columns">
      <Card
        title={
          <>
            <Term id="limiter">Limited</Term> by {occupancy.limited_by}
          </>
        }
      >
        {occupancy.changes.length > 0 && <p class="soft">To raise it, one of:</p>}
        <ul class="bullets">
          {occupancy.changes.map((change) => (
            <li key={change}>{capital(change)}</li>
          ))}
        </ul>
        {occupancy.waves_text && (
          <p class="soft">
            <Term id="waves" />: {occupancy.waves_text}.
          </p>
        )}
      </Card>
      <Card title="What a core has room for">
        <Table
          label="A core's resources"
          rows={occupancy.limit_rows}
          columns={[
            {
              title: "Resource",
              kind: "name",
              value: cell(0),
              show: (row) => (
                <>
                  {capital(row[0] ?? "")} {row[4] && <Tag term="limiter">{row[4]}</Tag>}
                </>
              ),
            },
            { title: "A group takes", term: "group", value: cell(1) },
            { title: "A core has", term: "core", value: cell(2) },
            { title: "Groups that fit", term: "limiter", value: cell(3) },
          ]}
        />
      </Card>
    </div>
  );
}

export function OccupancyCards(props: {
  occupancy: Occupancy;
  aside: ComponentChildren;
  registersOf?: string;
}) {
  const { occupancy } = props;
  const warps = occupancy.groups_that_fit * occupancy.warps_per_group;
  return (
    <>
      <Card
        title={
          <>
            Occupancy <Tag term="modelled">modelled</Tag>
          </>
        }
        aside={props.aside}
      >
        <Stats>
          <Stat
            term="occupancy"
            label="Of a core"
            note={`${warps} of ${count(occupancy.warp_slots, "warp")}`}
          >
            {share(occupancy.theoretical_occupancy / 100)}
          </Stat>
          {occupancy.waves && (
            <>
              <Stat term="device_occupancy" label="Device, at its peak">
                {share(occupancy.peak_occupancy / 100)}
              </Stat>
              <Stat term="device_occupancy" label="Device, on average">
                {share(occupancy.average_occupancy / 100)}
              </Stat>
              <Stat term="waves">{amount(occupancy.waves.count)}</Stat>
            </>
          )}
          <Stat term="registers" note={props.registersOf ?? "a lane"}>
            {exact(occupancy.registers)}
          </Stat>
          <Stat term="shared" note="a group">
            {sharedSize(occupancy.shared_bytes)}
          </Stat>
        </Stats>
      </Card>
      <div class="columns three">
        {occupancy.curves.map((curve) => (
          <CurveCard key={curve.setting} curve={curve} />
        ))}
      </div>
      <Limits occupancy={occupancy} />
    </>
  );
}

function shapeName({ lanes, group }: Shape): string {
  return `${extent(lanes)} lanes, in groups of ${extent(group)}`;
}

export function OccupancyTab({ details }: TabProps) {
  const shapes = details.shapes.filter((shape) => shape.occupancy);
  const [chosen, setChosen] = useState(0);
  const shape = shapes[chosen];
  if (!shape?.occupancy) {
    const lanes = volume(details.shapes[0]?.group ?? [256]);
    return (
      <Missing
        title="No occupancy for this device"
        command={`warpglass occupancy --device h100 --group ${lanes} --registers 32 --format html`}
      >
        It needs a GPU that Warpglass knows, and the registers that a CUDA launch reports. This
        command draws the curves for a GPU and a kernel of your choice:
      </Missing>
    );
  }
  const choice = (
    <Choice label="Shape" options={shapes.map(shapeName)} chosen={chosen} onChoose={setChosen} />
  );
  const aside = shapes.length > 1 ? choice : shapeName(shape);
  return <OccupancyCards occupancy={shape.occupancy} aside={aside} />;
}
