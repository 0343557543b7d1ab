import { useState } from "preact/hooks";
import {
  type DeviceRoofs,
  deviceLabels,
  type KernelPlace,
  kernelLabels,
  type RoofUse,
  report,
  rerun,
} from "../data/report";
import { amount, count, flopRate } from "../format";
import { KernelLink } from "../ui/kernel_link";
import { Missing } from "../ui/missing";
import { Card, Choice, MarkedTime, Remarks, Stat, Stats, Title } from "../ui/parts";
import { figures, meters, Table } from "../ui/table";
import { Term } from "../ui/tips";
import { pointsOf, RooflineChart } from "./roofline_chart";
import { LEVELS, rateOf, roofName } from "./roofs";

function ChartCard({ places, device }: { places: KernelPlace[]; device: DeviceRoofs }) {
  const [level, setLevel] = useState(0);
  const levels = Object.keys(LEVELS).filter((id) => pointsOf(places, id).length > 0);
  const points = pointsOf(places, levels[level - 1]);
  const options = levels.length > 1 ? ["All", ...levels.map(roofName)] : [];
  const unplaced = places.filter((place) => pointsOf([place]).length === 0).length;
  const { remark } = device;
  const lead = device.roofs.length > 0 ? "Of the roofs" : "No roofs";
  return (
    <Card
      title={<Term id="roofline">{deviceLabels[device.device]}</Term>}
      aside={<Choice label="Level" options={options} chosen={level} onChoose={setLevel} />}
    >
      {points.length > 0 ? (
        <RooflineChart points={points} roofs={device.roofs} />
      ) : (
        <p class="soft">The chart needs a kernel with both FLOPs and bytes.</p>
      )}
      {points.length > 0 && unplaced > 0 && (
        <p class="caption">
          Not drawn: {count(unplaced, "kernel")} with no FLOPs, or with bytes that are not known.
          The table has them.
        </p>
      )}
      {remark && <Remarks remarks={[{ ...remark, text: `${lead}: ${remark.text}` }]} />}
    </Card>
  );
}

function NoPlaces({ command }: { command: string }) {
  return (
    <Missing title="No roofline" command={command}>
      A kernel's place comes from its counts and its time. This command gives both:
    </Missing>
  );
}

export function KernelRoofline({ index }: { index: number }) {
  const places = report.roofline.kernels.filter(({ kernel }) => kernel === index);
  if (places.length === 0) return <NoPlaces command={rerun("", report.kernels[index])} />;
  return places.map((place) => {
    const device = report.roofline.devices[place.device];
    const peak = (name: string) => device?.roofs.find((roof) => roof.name === name)?.per_second;
    return (
      <div key={place.device} class="rows">
        {device && <ChartCard places={[place]} device={device} />}
        <Card
          title="Use of each roof"
          aside={
            <>
              For a launch of <MarkedTime of={place} />
            </>
          }
        >
          <Table<RoofUse>
            label="Use of each roof"
            rows={place.uses}
            columns={[
              {
                title: "Roof",
                term: "roof",
                kind: "name",
                value: (use) => roofName(use.roof) + (use.modelled ? " (modelled)" : ""),
              },
              figures("FLOPs a byte", "intensity", (use) => use.intensity, amount),
              {
                title: "Reached",
                term: "peak_share",
                value: (use) => use.per_second,
                show: (use) => rateOf(use.kind, use.per_second),
              },
              {
                title: "Peak",
                term: "roof",
                value: (use) => peak(use.roof),
                show: (use) => rateOf(use.kind, peak(use.roof)),
              },
              meters("Share of peak", "peak_share", (use) => use.share),
            ]}
          />
          <Remarks remarks={place.gaps} />
        </Card>
      </div>
    );
  });
}

function nearest(place: KernelPlace) {
  return place.uses.find((use) => use.roof === place.nearest);
}

export function RooflineView() {
  const { devices, kernels } = report.roofline;
  const used = devices.filter(({ device }) => kernels.some((place) => place.device === device));
  const [chosen, setChosen] = useState(0);
  const device = used[chosen];
  const places = kernels.filter((place) => place.device === device?.device);
  const hasDram = places.some((place) => place.uses.some((use) => use.roof === "dram"));
  const names = used.map((each) => deviceLabels[each.device] ?? each.name);
  return (
    <>
      <div class="spread">
        <Title title="Roofline">How near each counted kernel came to the device's limits.</Title>
        <Choice label="Device" options={names} chosen={chosen} onChoose={setChosen} />
      </div>
      {!device && <NoPlaces command={rerun("")} />}
      {device && (
        <>
          <ChartCard key={chosen} places={places} device={device} />
          <Card title="Kernels">
            <Table<KernelPlace>
              label="Kernels under the roofs"
              first={15}
              rows={places}
              columns={[
                {
                  title: "Kernel",
                  kind: "name",
                  value: (place) => kernelLabels[place.kernel],
                  show: (place) => <KernelLink index={place.kernel} tab="roofline" />,
                },
                {
                  title: "A launch",
                  term: "kernel_time",
                  value: (place) => place.time_ns,
                  show: (place) => <MarkedTime of={place} />,
                },
                figures("FLOP/s", "flop_rate", (place) => place.flops_per_second, flopRate),
                {
                  title: "Nearest roof",
                  term: "roof",
                  kind: "text",
                  value: (place) =>
                    place.nearest &&
                    roofName(place.nearest) + (nearest(place)?.modelled ? " (modelled)" : ""),
                },
                meters("Share of peak", "peak_share", (place) => nearest(place)?.share),
              ]}
            />
          </Card>
          {device.roofs.length > 0 && (
            <Card title="Measured roofs">
              <Stats>
                {device.roofs.map(({ name, kind, per_second }) => (
                  <Stat
                    key={name}
                    term="roof"
                    label={roofName(name)}
                    note={kind === "issue" && "warp instructions"}
                  >
                    {rateOf(kind, per_second)}
                  </Stat>
                ))}
              </Stats>
            </Card>
          )}
          {!hasDram && (
            <Missing title="No dots for L2 and DRAM" command={rerun("-t hotspots,cachelineprof")}>
              What gets past L1 comes from a model of the caches. This command adds it:
            </Missing>
          )}
        </>
      )}
    </>
  );
}
