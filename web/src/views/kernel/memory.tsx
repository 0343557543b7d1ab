// The memory hierarchy as a diagram: the bytes on each link, and each level's share of its peak.
import { type Access, tableOf } from "../../data/details";
import { type Figure, perLaunch, placeOf, type RoofUse, rerun } from "../../data/report";
import { byteRate, bytes, capital, share } from "../../format";
import { most, ratio, sum } from "../../numbers";
import { Missing } from "../../ui/missing";
import { Card, MarkedTime, Meter, Tag } from "../../ui/parts";
import { figures, meters, Table } from "../../ui/table";
import { Term } from "../../ui/tips";
import { LEVELS } from "../roofs";
import type { TabProps } from "./page";

interface Flow {
  read: Figure;
  written: Figure;
}

function Arrow(props: { name: "read" | "written"; size: Figure; widest: number }) {
  const { name, size } = props;
  const thickness = size ? 2 + 10 * Math.sqrt(size / props.widest) : 1;
  return (
    <div class={`arrow ${name} ${size ? "" : "empty"}`} style={{ "--thickness": `${thickness}px` }}>
      <span>
        <b>{size === null ? "?" : bytes(size)}</b> {name}
      </span>
      <i />
    </div>
  );
}

function Level(props: { id: string; flow: Flow; widest: number; use?: RoofUse; hits?: Figure }) {
  const { id, flow, use, hits } = props;
  const colour = LEVELS[id]?.colour;
  const isUsed = flow.read || flow.written;
  return (
    <>
      <div class="link" style={{ gridArea: `to-${id}`, "--colour": colour }}>
        <Arrow name="read" size={flow.read} widest={props.widest} />
        <Arrow name="written" size={flow.written} widest={props.widest} />
      </div>
      <div class={`level ${isUsed ? "" : "empty"}`} style={{ gridArea: id, "--colour": colour }}>
        <h3>
          <Term id={id} /> {use?.modelled && <Tag term="modelled">modelled</Tag>}
        </h3>
        {!isUsed && <p class="soft">{flow.read === null ? "Not known" : "Not used"}</p>}
        <dl>
          {use && (
            <>
              <dt>
                <Term id="bandwidth" />
              </dt>
              <dd>{byteRate(use.per_second)}</dd>
            </>
          )}
          {use?.share != null && (
            <>
              <dt>
                <Term id="peak_share">Of peak</Term>
              </dt>
              <dd>
                <Meter part={use.share} colour={colour} />
              </dd>
            </>
          )}
          {hits != null && (
            <>
              <dt>
                <Term id="hit_rate" />
              </dt>
              <dd>
                {share(hits)} {!use?.modelled && <Tag term="modelled">modelled</Tag>}
              </dd>
            </>
          )}
        </dl>
      </div>
    </>
  );
}

export function MemoryTab({ index, kernel, details }: TabProps) {
  const accesses = tableOf(details, "hotspots.memory");
  const traffic = tableOf(details, "cachelineprof.traffic");
  const command = rerun("-t hotspots,cachelineprof", kernel);
  if (!accesses && !traffic) {
    return (
      <Missing title="No memory traffic" command={command}>
        This command counts the bytes that the kernel asks for, and models the caches:
      </Missing>
    );
  }
  const asked = (spaces: string[], kinds: string[]): Figure => {
    const rows = accesses?.filter((row) => spaces.includes(row.space) && kinds.includes(row.kind));
    if (!rows || rows.some((row) => row.bytes === null)) return null;
    return perLaunch(
      kernel,
      sum(rows, (row) => row.bytes),
    );
  };
  const askedOf = (...spaces: string[]): Flow => ({
    read: asked(spaces, ["load"]),
    written: asked(spaces, ["store", "atomic"]),
  });
  const modelled = (level: string): Flow => ({
    read: ratio(traffic?.[`${level}_read_bytes`], traffic?.launches),
    written: ratio(traffic?.[`${level}_written_bytes`], traffic?.launches),
  });
  // A driver keeps portable code's private variables in registers.
  const stack = kernel.counts?.level === "native" ? ["private"] : [];
  const flows = {
    l1: accesses ? askedOf("global", "generic", ...stack) : modelled("l1"),
    l2: modelled("l2"),
    dram: modelled("dram"),
    shared: askedOf("shared"),
  };
  const widest = most(Object.values(flows), (flow) => Math.max(flow.read ?? 0, flow.written ?? 0));
  const place = placeOf(index);
  const hasUnknown = accesses?.some((row) => row.bytes === null);
  const allBytes = hasUnknown ? null : sum(accesses ?? [], (row) => row.bytes);
  return (
    <>
      <Card
        title="Memory hierarchy"
        aside={
          <>
            For a launch
            {place && (
              <>
                {" "}
                of <MarkedTime of={place} />
              </>
            )}
          </>
        }
      >
        <div class="scrolls">
          <div class="hierarchy">
            <div class="level lanes">
              <h3>
                <Term id="lane">Lanes</Term>
              </h3>
            </div>
            {Object.entries(flows).map(([id, flow]) => (
              <Level
                key={id}
                id={id}
                flow={flow}
                widest={widest}
                use={place?.uses.find((use) => use.roof === id)}
                hits={ratio(traffic?.[`${id}_hit_bytes`], traffic?.[`${id}_read_bytes`])}
              />
            ))}
          </div>
        </div>
        <p class="caption">
          {accesses && "The links from the lanes carry the bytes that they asked for. "}
          Those past L1 carry whole <Term id="sectors">sectors</Term>, by a model of the caches.
          {hasUnknown &&
            " Some accesses, such as bulk copies, have a size that the code does not tell."}
        </p>
      </Card>
      {!traffic && (
        <Missing title="No traffic for L2 and DRAM" command={command}>
          This command adds it, with coalescing and bank conflicts for each line:
        </Missing>
      )}
      {accesses && accesses.length > 0 && (
        <Card title="What lanes asked for" aside="For a launch" class="wide-meters">
          <Table<Access>
            label="Bytes by memory"
            rows={accesses}
            columns={[
              {
                title: "Access",
                kind: "name",
                value: (row) => `${capital(row.space)} ${row.kind}`,
              },
              figures("Bytes", "global_bytes", (row) => perLaunch(kernel, row.bytes), bytes),
              meters("Share", "share", (row) => ratio(row.bytes, allBytes)),
            ]}
          />
        </Card>
      )}
    </>
  );
}
