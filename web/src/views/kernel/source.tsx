// A kernel's source beside its instructions. Choosing in either marks what belongs to it in both.
import { useMemo, useState } from "preact/hooks";
import { type Details, type Instruction, instructionsOf } from "../../data/details";
import { partLines } from "../../data/parts";
import { type Finding, type Kernel, rerun } from "../../data/report";
import { address, amount, count, fileName, share } from "../../format";
import { most, ratio, sum } from "../../numbers";
import { Missing } from "../../ui/missing";
import { Card, Choice } from "../../ui/parts";
import { Term } from "../../ui/tips";
import { findingsOf } from "../advice";
import { type Measure, measuresOf } from "./heats";
import { Listing } from "./listing";
import type { TabProps } from "./page";

interface Selection {
  file: string | undefined;
  line: number | null;
  instruction: number;
}

function isSelected({ file, line }: Instruction, selection: Selection): boolean {
  return line !== null && line === selection.line && file === selection.file;
}

function busiest(code: Instruction[], isWanted: (each: Instruction) => boolean): number {
  const lanes = most(code, (each) => (isWanted(each) ? each.lanes : 0));
  return code.findIndex((each) => isWanted(each) && each.lanes === lanes);
}

function selectLine(code: Instruction[], file: string | undefined, line: number | null): Selection {
  const selection = { file, line, instruction: -1 };
  const instruction = busiest(code, (each) => line === null || isSelected(each, selection));
  return { ...selection, instruction };
}

// Without the file's text, only the lines that have a figure.
function linesOf(details: Details, file: string, values: Map<number, number>) {
  const part = details.sources.find(([path]) => path === file)?.[1];
  if (part !== undefined) {
    return partLines(`source-${part}`).map((text, i) => ({ line: i + 1, text }));
  }
  const numbers = [...values.keys()].sort((a, b) => a - b);
  return numbers.map((line) => ({ line, text: "(its file was not found)" }));
}

function SourcePane(props: {
  details: Details;
  findings: Finding[];
  measure: Measure;
  file: string;
  line: number | null;
  onChoose: (line: number) => void;
}) {
  const { details, measure, file } = props;
  const values = useMemo(
    () => new Map(measure.lines.filter(([f]) => f === file).map(([, line, n]) => [line, n])),
    [measure, file],
  );
  const lines = useMemo(() => linesOf(details, file, values), [details, file, values]);
  const [total, hottest] = [sum(measure.lines, ([, , n]) => n), measure.lines[0]?.[2] ?? 1];
  return (
    <div class="pane">
      <div class="pane-head">
        <span class="number">Line</span>
        <span class="value">
          {measure.term ? <Term id={measure.term}>{measure.heading}</Term> : measure.heading}
        </span>
        <span class="part">
          <Term id="share" />
        </span>
        <span class="code" title={file}>
          {fileName(file)}
        </span>
      </div>
      <Listing
        key={file}
        id="line"
        label="Source"
        rows={lines.map(({ line }) => ({
          heat: (values.get(line) ?? 0) / hottest,
          isLinked: line === props.line,
        }))}
        current={lines.findIndex(({ line }) => line === props.line)}
        onChoose={(index) => props.onChoose(lines[index]?.line ?? 0)}
      >
        {(index) => {
          const value = values.get(lines[index]?.line ?? 0);
          const tips = props.findings
            .filter((finding) => finding.file === file && finding.line === lines[index]?.line)
            .map(({ title, evidence }) => `${title}\n${evidence}`);
          return (
            <>
              <span class="number">
                {tips.length > 0 && (
                  <i class="flag" role="img" aria-label="Has advice" data-tip={tips.join("\n")} />
                )}
                {lines[index]?.line}
              </span>
              <span class="value">{value && amount(value)}</span>
              <span class="part hot">{value && share(value / total)}</span>
              <span class="code">{lines[index]?.text.slice(0, 2000)}</span>
            </>
          );
        }}
      </Listing>
    </div>
  );
}

function CodePane(props: {
  kernel: Kernel;
  code: Instruction[];
  selection: Selection;
  onChoose: (index: number) => void;
}) {
  const { code, selection } = props;
  const hottest = most(code, (each) => each.lanes) || 1;
  const warpSize = code[0]?.warps == null ? null : (props.kernel.twins[0]?.warp_size ?? null);
  const rows = code.map((each) => ({
    heat: each.lanes / hottest,
    isLinked: isSelected(each, selection),
  }));
  const linked = rows.filter((row) => row.isLinked).length;
  return (
    <div class="pane">
      <div class="pane-head">
        <span class="number">At</span>
        {warpSize && (
          <span class="part">
            <Term id="lane_efficiency">In use</Term>
          </span>
        )}
        <span class="value narrow">
          <Term id="lane_instructions">Lanes</Term>
        </span>
        <span class="code">
          {count(code.length, "instruction")}
          {selection.line !== null && `, ${linked} of line ${selection.line}`}
        </span>
      </div>
      <Listing
        id="instruction"
        label="Instructions"
        rows={rows}
        current={selection.instruction}
        onChoose={props.onChoose}
      >
        {(index) => {
          const each = code[index];
          if (!each) return null;
          const inUse = ratio(each.enabled, (each.warps ?? 0) * (warpSize ?? 0));
          return (
            <>
              <span class="number">{address(each.address)}</span>
              {warpSize && <span class="part">{inUse !== null && share(inUse)}</span>}
              <span class="value narrow hot">{amount(each.lanes)}</span>
              <span class={each.startsBlock ? "code block" : "code"}>
                {each.depth > 0 && <i class="loops" style={{ width: `${each.depth * 8}px` }} />}
                {each.text}
              </span>
            </>
          );
        }}
      </Listing>
    </div>
  );
}

export function SourceTab({ index, kernel, details, route }: TabProps) {
  const code = useMemo(() => instructionsOf(index), [index]);
  const measures = useMemo(() => measuresOf(kernel, details), [kernel, details]);
  const [chosen, setChosen] = useState(0);
  const measure = measures[chosen];
  const hottestIn = (of: Measure | undefined, file?: string) => {
    const [path, line] = of?.lines.find(([each]) => !file || each === file) ?? [];
    return selectLine(code, path, line ?? null);
  };
  const [selection, select] = useState(() =>
    route[1] ? selectLine(code, route[1], Number(route[0])) : hottestIn(measure),
  );
  if (!measure && code.length === 0) {
    return (
      <Missing title="No counts for this kernel" command={rerun("", kernel)}>
        This command counts each of its lines and instructions:
      </Missing>
    );
  }
  const { file } = selection;
  const files = [...new Set([...(measure?.lines.map(([path]) => path) ?? []), file ?? []].flat())];
  const chooseInstruction = (instruction: number) => {
    const each = code[instruction];
    select({ file: each?.file ?? file, line: each?.line ?? null, instruction });
  };
  const rank = measure?.lines.findIndex(([f, line]) => f === file && line === selection.line) ?? -1;
  const next = measure?.lines[(rank + 1) % measure.lines.length];
  const controls = next && (
    <>
      <Choice
        label="File"
        options={files.map(fileName)}
        chosen={files.indexOf(file ?? "")}
        onChoose={(i) => select(hottestIn(measure, files[i]))}
      />
      <Choice
        label="Colour by"
        options={measures.map(({ name }) => name)}
        chosen={chosen}
        onChoose={(i) => {
          setChosen(i);
          select(hottestIn(measures[i]));
        }}
      />
      <button type="button" onClick={() => select(selectLine(code, next[0], next[1]))}>
        Next hottest line
      </button>
    </>
  );
  return (
    <Card title="Source and instructions" aside={controls}>
      <div class="panes">
        {measure && file && (
          <SourcePane
            details={details}
            findings={findingsOf(index)}
            measure={measure}
            file={file}
            line={selection.line}
            onChoose={(line) => select(selectLine(code, file, line))}
          />
        )}
        {code.length > 0 && (
          <CodePane
            kernel={kernel}
            code={code}
            selection={selection}
            onChoose={chooseInstruction}
          />
        )}
      </div>
      <p class="caption">
        Figures are sums over the <Term id="counted">counted launches</Term>.{" "}
        {code.length > 0 ? (
          <>
            A rule starts each <Term id="block">block</Term>, and upright lines mark loops.{" "}
          </>
        ) : (
          <>
            Add <code>-t hotspots</code> to see the instructions.{" "}
          </>
        )}
        {!measure && (
          <>
            The code has no source lines: compile it with{" "}
            <code>{kernel.api === "cuda" ? "-lineinfo" : "-g"}</code>.
          </>
        )}
      </p>
    </Card>
  );
}
