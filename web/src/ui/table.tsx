// A table that sorts by any column, and explains its headings.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { exact } from "../format";
import { Meter } from "./parts";

type Value = number | string | null | undefined;

export interface Column<Row> {
  title: string;
  term?: string;
  kind?: "figure" | "text" | "name" | "meter"; // A name takes the spare room, and may be cut.
  value: (row: Row) => Value;
  show?: (row: Row) => ComponentChildren;
}

// A column of figures that says exactly what it rounds.
export function figures<Row>(
  title: string,
  term: string,
  value: (row: Row) => number | null | undefined,
  format: (value: number | null | undefined) => string,
): Column<Row> {
  const show = (row: Row) => <span title={exact(value(row))}>{format(value(row))}</span>;
  return { title, term, value, show };
}

export function meters<Row>(
  title: string,
  term: string,
  value: (row: Row) => number | null | undefined,
): Column<Row> {
  return { title, term, kind: "meter", value, show: (row) => <Meter part={value(row)} /> };
}

interface Order {
  title: string;
  sign: 1 | -1;
}

// What is unknown goes last either way.
function sorted<Row>(rows: Row[], value: (row: Row) => Value, sign: number): Row[] {
  return rows.toSorted((a, b) => {
    const [x, y] = [value(a), value(b)];
    if (x == null || y == null) return Number(x == null) - Number(y == null);
    if (typeof x === "number" && typeof y === "number") return sign * (x - y);
    return sign * String(x).localeCompare(String(y), "en", { numeric: true });
  });
}

function isText<Row>(column: Column<Row>): boolean {
  return column.kind === "text" || column.kind === "name";
}

// Columns that no row has a value for are left out.
export function Table<Row>(props: {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  first?: number;
}) {
  const [order, setOrder] = useState<Order | null>(null);
  const [shown, setShown] = useState(props.first ?? 50);
  const columns = props.columns.filter(({ value }) => props.rows.some((row) => value(row) != null));
  const key = columns.find(({ title }) => title === order?.title);
  const rows = key && order ? sorted(props.rows, key.value, order.sign) : props.rows;
  const sortBy = (column: Column<Row>) => {
    const isRising = column === key ? order?.sign === -1 : isText(column);
    setOrder({ title: column.title, sign: isRising ? 1 : -1 });
  };
  const direction = order?.sign === 1 ? "ascending" : "descending";
  const rest = rows.length - shown;
  if (rows.length === 0) return <p class="soft">None.</p>;
  return (
    <>
      <div class="scrolls">
        <table aria-label={props.label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <th
                  key={column.title}
                  scope="col"
                  class={`${column.kind ?? "figure"}-cell`}
                  aria-sort={column === key ? direction : undefined}
                >
                  <button type="button" data-term={column.term} onClick={() => sortBy(column)}>
                    {column.title}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row, i) => (
              <tr key={i}>
                {columns.map((column) => (
                  <td key={column.title} class={`${column.kind ?? "figure"}-cell`}>
                    {column.show ? column.show(row) : column.value(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rest > 0 && (
        <button type="button" class="more" onClick={() => setShown(shown + 500)}>
          Show {rest > 500 ? `500 of ${exact(rest)}` : rest} more
        </button>
      )}
    </>
  );
}
