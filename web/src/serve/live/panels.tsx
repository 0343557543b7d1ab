// The charts and tables of one GPU, and of the machine.
import { bytes, capital, share } from "../../format";
import { Card, percent } from "../../ui/parts";
import { Table } from "../../ui/table";
import { LiveChart, type Series } from "./chart";
import {
  type Device,
  inUnit,
  type Metric,
  metrics,
  type Process,
  type Readings,
  reading,
  type Sample,
} from "./samples";

export interface Sight {
  samples: Sample[];
  times: number[];
  seconds: number;
  hidden: string[]; // Topics.
}

// A topic's metrics share a unit. A ceiling sets the chart's height.
export const TOPICS: [title: string, metrics: string[], ceiling?: string][] = [
  ["Load", ["busy_percent", "memory_busy_percent", "cpu_percent"]],
  ["Engines", []],
  [
    "Cores",
    ["cores_active", "cores_stalled", "cores_idle", "occupancy", "tensor"].map(
      (name) => `${name}_percent`,
    ),
  ],
  ["Memory", ["memory_used_bytes"], "memory_total_bytes"],
  ["Traffic", ["dram_bytes_per_s"]],
  ["PCIe", ["pcie_received_bytes_per_s", "pcie_sent_bytes_per_s"]],
  ["Power", ["power_w", "cpu_power_w", "package_power_w"], "power_limit_w"],
  ["Clocks", ["clock_mhz", "memory_clock_mhz"]],
  ["Temperature", ["temperature_c", "cpu_temperature_c"]],
  ["Host memory", ["host_memory_used_bytes"], "host_memory_total_bytes"],
];

function isCharted({ name }: Metric): boolean {
  return TOPICS.some(([, names]) => names.includes(name));
}

function Charts(props: {
  sight: Sight;
  scope: Metric["scope"];
  history: (Readings | undefined)[];
  engines?: Series[];
}) {
  const { sight, history } = props;
  return TOPICS.map(([title, names, ceiling]) => {
    const own = metrics.filter(({ name, scope }) => scope === props.scope && names.includes(name));
    const measured = own.map(({ name, label, meaning }) => ({
      label,
      meaning,
      values: history.map((readings) => reading(readings, name)),
    }));
    const series = (title === "Engines" ? (props.engines ?? []) : measured).filter(({ values }) =>
      values.some((value) => value !== null),
    );
    if (series.length === 0 || sight.hidden.includes(title)) return null;
    return (
      <LiveChart
        key={title}
        title={title}
        unit={own[0]?.unit ?? "%"}
        series={series}
        times={sight.times}
        seconds={sight.seconds}
        ceiling={ceiling ? reading(history.at(-1), ceiling) : null}
      />
    );
  });
}

// The figures that have no chart.
function Facts({ readings, scope }: { readings: Readings; scope: Metric["scope"] }) {
  return metrics
    .filter((metric) => metric.scope === scope && !isCharted(metric))
    .filter(({ name }) => reading(readings, name) !== null)
    .map(({ name, label, unit, meaning }) => (
      <li key={name}>
        <button type="button" class="term" data-tip={meaning}>
          {label}
        </button>
        <b>{inUnit(unit, reading(readings, name))}</b>
      </li>
    ));
}

function Unavailable({ readings }: { readings: Readings }) {
  const labels = new Map<string, string[]>();
  for (const [name, reason] of Object.entries(readings.unavailable)) {
    const label = metrics.find((metric) => metric.name === name)?.label ?? "Throttling";
    labels.set(reason, [...(labels.get(reason) ?? []), label]);
  }
  if (labels.size === 0) return null;
  return (
    <details class="inner">
      <summary>Unavailable: {Object.keys(readings.unavailable).length}</summary>
      <ul class="remarks">
        {[...labels].map(([reason, names]) => (
          <li key={reason}>
            {names.join(", ")}: <span class="soft">{reason}.</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Processes({ device }: { device: Device }) {
  return (
    <Card title="Processes">
      <Table<Process>
        label={`Processes on ${device.name}`}
        rows={device.processes}
        first={6}
        columns={[
          { title: "Name", kind: "name", value: ({ name }) => name ?? "(unseen)" },
          { title: "PID", value: ({ pid }) => pid },
          {
            title: "Busy",
            value: ({ busy_percent }) => busy_percent,
            show: ({ busy_percent }) => inUnit("%", busy_percent),
          },
          {
            title: "Memory",
            value: ({ memory_bytes }) => memory_bytes,
            show: ({ memory_bytes }) => bytes(memory_bytes),
          },
        ]}
      />
      {device.processes_note && <p class="caption">{capital(device.processes_note)}.</p>}
    </Card>
  );
}

export function DevicePanel({ device, sight }: { device: Device; sight: Sight }) {
  const history = sight.samples.map(({ devices }) => devices.find(({ id }) => id === device.id));
  const names = new Set(history.flatMap((then) => then?.engines.map(({ name }) => name) ?? []));
  const engines = [...names].map((label) => ({
    label,
    meaning: "Time that this engine had work",
    values: history.map(
      (then) => then?.engines.find(({ name }) => name === label)?.busy_percent ?? null,
    ),
  }));
  return (
    <section class="rows panel" aria-label={`${device.name} at ${device.id}`}>
      <div>
        <h2>{device.name}</h2>
        <ul class="legend caption">
          <li>{[device.id, device.driver].filter(Boolean).join(" · ")}</li>
          <Facts readings={device} scope="device" />
          {device.throttled_by?.map((reason) => (
            <li key={reason} class="warning">
              Clocks held down: {reason}
            </li>
          ))}
        </ul>
        <Unavailable readings={device} />
      </div>
      <div class="tiles">
        <Charts sight={sight} scope="device" history={history} engines={engines} />
        <Processes device={device} />
      </div>
    </section>
  );
}

export function MachinePanel({ machine, sight }: { machine: Sample["machine"]; sight: Sight }) {
  const cores = machine.cpu_cores.flatMap(({ number, busy_percent }) =>
    busy_percent === null ? [] : [{ number, part: busy_percent / 100 }],
  );
  return (
    <section class="rows panel" aria-label="Host">
      <div>
        <h2>Host</h2>
        <ul class="legend caption">
          <Facts readings={machine} scope="machine" />
        </ul>
        <Unavailable readings={machine} />
      </div>
      <div class="tiles">
        <Charts sight={sight} scope="machine" history={sight.samples.map((it) => it.machine)} />
        {cores.length > 0 && !sight.hidden.includes("Load") && (
          <Card title="Load by CPU core">
            <div class="core-bars">
              {cores.map(({ number, part }) => {
                const text = `Core ${number}: ${share(part)}`;
                return (
                  <i key={number} role="img" aria-label={text} data-tip={text}>
                    <i style={{ height: percent(part) }} />
                  </i>
                );
              })}
            </div>
          </Card>
        )}
      </div>
    </section>
  );
}
