// The analyzer's listing, with each instruction tied to its line of the source.
import { useMemo, useState } from "preact/hooks";
import { amount } from "../../format";
import { most } from "../../numbers";
import { Term } from "../../ui/tips";
import { Listing } from "../../views/kernel/listing";
import { isOwnFile, type Study } from "./studies";

interface Entry {
  text: string;
  line: number; // 0 outside the source.
  address?: string;
  live?: string;
  runs?: number;
}

// Reads what report::listing_of writes: blocks' labels, lines as comments, and instructions.
function entriesOf({ isa, blocks }: Study): Entry[] {
  let [line, runs] = [0, 0];
  return (isa ?? "")
    .split("\n")
    .slice(1)
    .flatMap((text): Entry[] => {
      const instruction = /^ {2}\/\*(\w+)\*\/ {2}(.*) \/\/ (\d+) live(?:, (.*))?$/.exec(text);
      if (instruction) {
        const [, address, code = "", live, jump] = instruction;
        return [{ text: code.trimEnd() + (jump ? `  // ${jump}` : ""), line, address, live, runs }];
      }
      const place = /^ {2}\/\/ (.*?):(\d+): /.exec(text);
      if (place) line = isOwnFile(place[1] ?? "") ? Number(place[2]) : 0;
      const block = /^B(\d+):/.exec(text);
      if (block) runs = blocks?.[Number(block[1])]?.runs ?? 0;
      return place || text === "" ? [] : [{ text, line: 0 }];
    });
}

export function Isa(props: { study: Study; line: number; onLine: (line: number) => void }) {
  const entries = useMemo(() => entriesOf(props.study), [props.study]);
  const [chosen, setChosen] = useState({ index: -1, line: -1 });
  const hottest = most(entries, ({ runs }) => runs);
  // Without a loop, nothing stands out.
  const heatOf = ({ runs = 0 }: Entry) => (hottest > 1 ? runs / hottest : 0);
  const isLinked = ({ line }: Entry) => line > 0 && line === props.line;
  const choose = (index: number) => {
    const line = entries[index]?.line ?? 0;
    setChosen({ index, line });
    props.onLine(line);
  };
  return (
    <div class="pane">
      <div class="pane-head">
        <span class="number">Offset</span>
        <span class="part">Line</span>
        <span class="part">
          <Term id="live_registers">Live</Term>
        </span>
        <span class="part">
          <button
            type="button"
            class="term"
            data-tip="How often one warp runs it, on the typical path"
          >
            Runs
          </button>
        </span>
        <span class="code">Instruction</span>
      </div>
      <Listing
        id="instruction"
        label="Instructions"
        rows={entries.map((it) => ({ heat: heatOf(it), isLinked: isLinked(it) }))}
        current={chosen.line === props.line ? chosen.index : entries.findIndex(isLinked)}
        onChoose={choose}
      >
        {(index) => {
          const { address, line, live, runs, text } = entries[index] ?? { text: "", line: 0 };
          return (
            <>
              <span class="number">{address}</span>
              <span class="part soft">{line || ""}</span>
              <span class="part">{live}</span>
              <span class="part">{address && amount(runs)}</span>
              <span class={address ? "code" : "code block soft"}>{text}</span>
            </>
          );
        }}
      </Listing>
    </div>
  );
}
