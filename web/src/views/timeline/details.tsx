// What the timeline says in words: about one bar, and about all that are in sight.

import { report } from "../../data/report";
import { byteRate, bytes, count, exact, extent, instant, place, time } from "../../format";
import { sum } from "../../numbers";
import { KernelLink } from "../../ui/kernel_link";
import { Card, Swatch, Tag } from "../../ui/parts";
import { figures, Table } from "../../ui/table";
import { indicesIn, type Model, type Span, type Spot } from "./model";

export function summaryOf({ bar }: Spot): string[] {
  const { title } = bar.label;
  if (bar.events === 1) return [title, time(bar.busy)];
  return [count(bar.events, "merged event"), `${time(bar.busy)} in all`, `The longest: ${title}`];
}

function factsOf({ row, bar }: Spot, partner: Spot | null): [string, string][] {
  const { lanes, group, bytes: size, operator, line, title } = bar.label;
  const facts: [string, string | false | null | undefined][] = [
    ["Starts at", instant(bar.start, 1)],
    ["Lasts", time(bar.end - bar.start)],
  ];
  if (bar.events > 1) {
    facts.push(["Busy for", time(bar.busy)], ["The longest", title]);
  } else {
    const isCommand = row.track.kind === "queue";
    facts.push(
      ["Lanes", lanes && extent(lanes)],
      ["Group", group && extent(group)],
      ["Size", size ? `${bytes(size)}, at ${byteRate((size / bar.busy) * 1e9)}` : null],
      ["Operator", operator],
      ["Line", line && place(line, null)],
      [isCommand ? "Enqueued by" : "Enqueues", partner?.bar.label.title],
      ["Call to start", partner && time(Math.abs(bar.start - partner.bar.start))],
    );
  }
  return facts.flatMap(([name, text]) => (text ? [[name, text] as [string, string]] : []));
}

export function Selected({ spot, partner }: { spot: Spot | null; partner: Spot | null }) {
  const label = spot?.bar.events === 1 ? spot.bar.label : null;
  const kernel = report.kernels.findIndex(
    (each) =>
      label?.kind === "launch" &&
      each.mangled_name === label.name &&
      each.code_hash === (label.code_hash ?? null),
  );
  return (
    <Card title="Selected event">
      <div aria-live="polite" class="selected">
        {spot ? (
          <>
            <h3>
              <Swatch colour={spot.bar.label.fill} />
              {kernel >= 0 ? <KernelLink index={kernel} /> : summaryOf(spot)[0]}
              {label?.instrumented && <Tag term="counted">counted, and so slower</Tag>}
            </h3>
            <dl class="facts">
              {factsOf(spot, partner).map(([name, text]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{text}</dd>
                </div>
              ))}
            </dl>
          </>
        ) : (
          <p class="soft">Choose a bar, with the pointer or the arrow keys.</p>
        )}
      </div>
    </Card>
  );
}

interface Total {
  name: string;
  on: string;
  events: number;
  ns: number;
}

// Of the events that touch the span, the device's first.
function totalsIn(model: Model, span: Span): Total[] {
  const places = { queue: "Device", calls: "Host", ranges: "Range", overheads: "Host" };
  const totals = new Map(Object.values(places).map((on) => [on, new Map<string, Total>()]));
  for (const row of model.rows) {
    const on = places[row.track.kind];
    const named = totals.get(on);
    const [first, end] = indicesIn(row, span);
    for (let i = first; i < end; i++) {
      const bar = row.bars[i];
      if (!bar || bar.end < span.from) continue;
      const name = bar.events > 1 ? "(merged events)" : bar.label.title;
      let total = named?.get(name);
      if (!total) {
        total = { name, on, events: 0, ns: 0 };
        named?.set(name, total);
      }
      total.events += bar.events;
      total.ns += bar.busy;
    }
  }
  return [...totals.values()].flatMap((named) => [...named.values()].sort((a, b) => b.ns - a.ns));
}

export function InSight({ model, span }: { model: Model; span: Span }) {
  const totals = totalsIn(model, span);
  const events = sum(totals, (total) => total.events);
  return (
    <Card title="In sight" aside={count(events, "event")}>
      <Table<Total>
        label="Events in sight"
        first={10}
        rows={totals}
        columns={[
          { title: "Name", kind: "name", value: (total) => total.name },
          { title: "On", kind: "text", value: (total) => total.on },
          figures("Count", "count", (total) => total.events, exact),
          figures("Time", "event_time", (total) => total.ns, time),
        ]}
      />
    </Card>
  );
}
