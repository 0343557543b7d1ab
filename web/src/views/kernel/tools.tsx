// The views that tools declare. Built-in tools and users' are shown alike.
import { scaleLinear } from "d3-scale";
import type { ComponentChildren } from "preact";
import type { Cell, Tool, ToolView, ViewColumn } from "../../data/details";
import { rerun } from "../../data/report";
import {
  address,
  amount,
  bytes,
  capital,
  count,
  exact,
  factor,
  NONE,
  place,
  share,
  trimmed,
} from "../../format";
import { most } from "../../numbers";
import { link } from "../../route";
import { Chart, evenTicks } from "../../ui/chart";
import { Missing } from "../../ui/missing";
import { Card, Meter, Remarks, Stat, Stats, Tag } from "../../ui/parts";
import { type Column, Table } from "../../ui/table";
import type { TabProps } from "./page";

type Row = ToolView["rows"][number];

const FORMATS: Record<string, (value: number) => string> = {
  plain: String,
  bytes,
  percent: share,
  share,
  gauge: share,
  factor,
  address,
};

function cellText(cell: Cell | undefined, format: string): string {
  if (cell == null) return NONE;
  if (typeof cell === "string") return cell;
  if (typeof cell === "number") return (FORMATS[format] ?? amount)(cell);
  if ("file" in cell) return cell.file ? place(cell.file, cell.line) : "(no line)";
  if (cell.to === null) return `${amount(cell.from)} or more`;
  if (cell.from === null) return `up to ${amount(cell.to)}`;
  return cell.from === cell.to ? amount(cell.to) : `${amount(cell.from)} to ${amount(cell.to)}`;
}

function columnOf(view: ToolView, { heading, format, term }: ViewColumn, kernel: number) {
  const hasBar = format === "share" || format === "gauge";
  const hasText = view.rows.some((row) => typeof row[heading] === "string");
  const isLast = view.columns.at(-1)?.heading === heading;
  const value = (row: Row) => {
    const cell = row[heading];
    if (typeof cell !== "object" || cell === null) return cell;
    return "from" in cell ? cell.from : cellText(cell, format);
  };
  const show = (row: Row): ComponentChildren => {
    const cell = row[heading];
    const text = cellText(cell, format);
    if (hasBar && typeof cell === "number") return <Meter part={cell} />;
    if (cell && typeof cell === "object" && "file" in cell && cell.file && cell.line) {
      return <a href={link("kernels", kernel, "source", cell.line, cell.file)}>{text}</a>;
    }
    return hasText && isLast ? <span class="mono">{text}</span> : text;
  };
  const textKind = hasText && isLast ? "name" : "text";
  const isKey = format === "line" || format === "address" || (format === "plain" && !term);
  const kind = hasBar ? "meter" : hasText || isKey ? textKind : "figure";
  return { title: capital(heading), term, kind, value, show } satisfies Column<Row>;
}

function Bars({ view }: { view: ToolView }) {
  const [key, figure] = view.columns;
  if (!key || !figure) return null;
  const heightOf = (row: Row) => Number(row[figure.heading]) || 0;
  const nameOf = (index: number) =>
    cellText(view.rows[Math.floor(index)]?.[key.heading], key.format);
  const up = scaleLinear([0, most(view.rows, heightOf) || 1], []).nice();
  const places = [...view.rows.keys()];
  const labelWidth = 24 + 7 * most(places, (index) => nameOf(index).length);
  const ticks = (room: number) => {
    const every = Math.ceil((places.length * labelWidth) / room);
    return places.filter((index) => index % every === every >> 1).map((index) => index + 0.5);
  };
  return (
    <Chart
      label={view.title}
      height={230}
      left={60}
      x={{ scale: scaleLinear([0, places.length], []), title: key.heading, ticks, format: nameOf }}
      y={{
        scale: up,
        title: capital(figure.heading),
        ticks: evenTicks(up, 40),
        format: (tick) => trimmed(cellText(tick, figure.format)),
      }}
    >
      {(x, y) =>
        view.rows.map((row, i) => (
          <rect
            key={i}
            class="bar"
            x={x(i)}
            width={Math.max(x(1) - x(0) - 2, 1)}
            y={y(heightOf(row))}
            height={Math.max(y(0) - y(heightOf(row)), 0)}
            data-tip={view.columns
              .map(
                ({ heading, format }) => `${capital(heading)}: ${cellText(row[heading], format)}`,
              )
              .join("\n")}
          />
        ))
      }
    </Chart>
  );
}

function ViewTitle({ view }: { view: ToolView }) {
  return (
    <>
      {capital(view.title)} {view.basis === "modelled" && <Tag term="modelled">modelled</Tag>}
    </>
  );
}

// The views that have a single row.
export function Headlines({ views }: { views: ToolView[] }) {
  return (
    <div class="headlines">
      {views
        .filter((view) => view.is_sentence && view.rows.length > 0)
        .map((view) => (
          <div key={view.title}>
            <h3>
              <ViewTitle view={view} />
            </h3>
            <Stats>
              {view.columns.map(({ heading, format, term, basis }) => (
                <Stat key={heading} term={term} label={capital(heading)}>
                  {basis === "unavailable" ? "n/a" : cellText(view.rows[0]?.[heading], format)}
                </Stat>
              ))}
            </Stats>
            {view.caption && <p class="caption">{view.caption}</p>}
          </div>
        ))}
    </div>
  );
}

function ViewSection({ view, kernel }: { view: ToolView; kernel: number }) {
  const columns = view.columns.map((column) => columnOf(view, column, kernel));
  const table = <Table label={view.title} first={12} rows={view.rows} columns={columns} />;
  return (
    <details open={!view.is_detail}>
      <summary>{capital(view.title) + (view.basis === "modelled" ? " (modelled)" : "")}</summary>
      {view.fault && <p class="warning">{view.fault}</p>}
      {view.layout !== "table" && <Bars view={view} />}
      {view.layout === "table" ? (
        table
      ) : (
        <details class="inner">
          <summary>As a table</summary>
          {table}
        </details>
      )}
      <p class="caption">
        {view.caption}{" "}
        {view.all_rows > view.rows.length &&
          `These are the first ${exact(view.rows.length)} of ${exact(view.all_rows)} rows.`}
      </p>
    </details>
  );
}

function Coverage({ tool: { coverage } }: { tool: Tool }) {
  if (!coverage) return null;
  return (
    <>
      {coverage.warps_are_modelled && (
        <Tag term="modelled_warps">modelled warps of {coverage.warp_size}</Tag>
      )}
      {coverage.sampled && (
        <Tag term="sampled">
          sampled {exact(coverage.recorded_groups)} of {exact(coverage.groups)} groups
        </Tag>
      )}
      {coverage.cut_records > 0 && (
        <span class="warning">{count(coverage.cut_records, "record")} cut</span>
      )}
      <Tag term="counted">{count(coverage.launches, "launch", "launches")}</Tag>
    </>
  );
}

export function ToolsTab({ index, kernel, details }: TabProps) {
  const tools = details.tools.filter((tool) => tool.views.length + tool.notes.length > 0);
  if (tools.length === 0) {
    return (
      <Missing
        title="No other tool ran"
        command={rerun("-t hotspots,simdprof,cachelineprof", kernel)}
      >
        <code>warpglass tools</code> lists them. These two find branches that diverge, accesses that
        are not coalesced, and bank conflicts:
      </Missing>
    );
  }
  return tools.map((tool) => (
    <Card key={tool.name} title={tool.name} aside={<Coverage tool={tool} />} class="tool">
      <Remarks remarks={tool.notes.map((text) => ({ text, remedy: null }))} />
      <Headlines views={tool.views} />
      {tool.views
        .filter((view) => view.fault || (!view.is_sentence && view.rows.length > 0))
        .map((view) => (
          <ViewSection key={view.title} view={view} kernel={index} />
        ))}
    </Card>
  ));
}
