import { useState } from "preact/hooks";
import { addressOf } from "../data/server";
import { bytes, count, fileName } from "../format";
import { Missing } from "../ui/missing";
import { Card, matches, Search, Title } from "../ui/parts";
import { Table } from "../ui/table";
import { Failure, useAnswer } from "./answers";

interface Saved {
  id: string;
  path: string;
  bytes: number;
  saved_at: number;
}

// The server takes addresses of 8 kB.
const MOST_TOGETHER = 400;

function reportOf(results: Saved[]): string {
  return addressOf("result", { id: results.map(({ id }) => id).join() });
}

function List({ results }: { results: Saved[] }) {
  const [search, setSearch] = useState("");
  const shown = results.filter(({ path }) => matches(fileName(path), search));
  const canJoin = search.trim() !== "" && shown.length > 1 && shown.length <= MOST_TOGETHER;
  const inOrder = shown.toSorted((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
  const controls = (
    <>
      {canJoin && <a href={reportOf(inOrder)}>Open these {shown.length} together</a>}
      <Search label="Find results" text={search} onText={setSearch} />
    </>
  );
  return (
    <Card title={count(shown.length, "result")} aside={controls}>
      <Table<Saved>
        label="Results"
        rows={shown}
        columns={[
          {
            title: "Result",
            kind: "name",
            value: ({ path }) => fileName(path),
            show: (result) => (
              <>
                <a href={reportOf([result])}>{fileName(result.path)}</a>
                <small>{result.path.slice(0, result.path.lastIndexOf("/"))}</small>
              </>
            ),
          },
          { title: "Size", value: (result) => result.bytes, show: (result) => bytes(result.bytes) },
          {
            title: "Saved",
            value: ({ saved_at }) => saved_at,
            show: ({ saved_at }) => new Date(saved_at * 1000).toLocaleString("sv-SE"),
          },
        ]}
      />
    </Card>
  );
}

export function ResultsView() {
  const { value, failure } = useAnswer<Saved[]>("api/results");
  return (
    <>
      <Title title="Results">
        Each opens as its report, whose timeline shows every event once you zoom in. To see the
        ranks of a job together, find them by their name.
      </Title>
      <Failure text={failure} />
      {value?.length === 0 && (
        <Missing title="No results are here" command="warpglass run -- ./your-program">
          The server looks for .wg files in the folders that it was given, or else in the one that
          it was started in. This makes one:
        </Missing>
      )}
      {value && value.length > 0 && <List results={value} />}
    </>
  );
}
