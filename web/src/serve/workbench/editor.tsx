// A plain text area, with the lines' numbers and costs beside it and marks behind it.
import { useRef, useState } from "preact/hooks";
import { amount } from "../../format";
import { most } from "../../numbers";

const ROW = 22;
const ROWS_IN_SIGHT = 80;

export function Editor(props: {
  source: string;
  costs: Map<number, number>; // By line.
  faults: Set<number>;
  line: number;
  onSource: (source: string) => void;
  onLine: (line: number) => void;
}) {
  const { source, costs } = props;
  const [top, setTop] = useState(0);
  const letsTabOut = useRef(false);
  const first = Math.floor(top / ROW);
  const shown = Math.max(Math.min(source.split("\n").length - first, ROWS_IN_SIGHT), 0);
  const hottest = most(costs.values(), (cost) => cost);

  const followCaret = ({ currentTarget: area }: { currentTarget: HTMLTextAreaElement }) =>
    props.onLine(area.value.slice(0, area.selectionStart).split("\n").length);
  // No other way to insert text keeps the browser's undo.
  const insert = (event: KeyboardEvent, text: string) => {
    if (document.execCommand("insertText", false, text)) event.preventDefault();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const area = event.currentTarget as HTMLTextAreaElement;
    const isPlain = !event.shiftKey && !event.ctrlKey && !event.metaKey && !event.isComposing;
    const before = area.value.slice(0, area.selectionStart);
    const indent = /^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0];
    const hasSelection = area.selectionStart !== area.selectionEnd;
    if (isPlain && event.key === "Tab" && !letsTabOut.current && !hasSelection) insert(event, "  ");
    if (isPlain && event.key === "Enter") insert(event, `\n${indent}`);
    letsTabOut.current = event.key === "Escape";
  };
  return (
    <div class="pane editor">
      <div class="marks" aria-hidden="true" style={{ top: `${first * ROW - top}px` }}>
        {Array.from({ length: shown }, (_, i) => first + i + 1).map((line) => (
          <div
            key={line}
            class={props.faults.has(line) ? "faulty" : line === props.line ? "linked" : ""}
            style={{ "--heat": (costs.get(line) ?? 0) / (hottest || 1) }}
          >
            <span class="number">{line}</span>
            <span class="part hot">{costs.has(line) && amount(costs.get(line))}</span>
          </div>
        ))}
      </div>
      <textarea
        aria-label="Source"
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        value={source}
        onInput={(event) => props.onSource(event.currentTarget.value)}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
        onKeyUp={followCaret}
        onClick={followCaret}
      />
    </div>
  );
}
