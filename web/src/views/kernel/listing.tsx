// A list of lines of code that may be long: only those in sight exist, and a map shows the rest.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../../numbers";
import { onKeys, percent } from "../../ui/parts";

const ROW = 22;
const ROWS_IN_SIGHT = 26;
const SPARE_ROWS = 20;
const MAP_STEPS = 140;

export interface Row {
  heat: number; // From 0 to 1.
  isLinked: boolean;
}

function HeatMap({ rows }: { rows: Row[] }) {
  const steps = new Map<number, Row>();
  rows.forEach(({ heat, isLinked }, i) => {
    const step = Math.floor((i * MAP_STEPS) / rows.length);
    const before = steps.get(step) ?? { heat: 0, isLinked: false };
    steps.set(step, { heat: Math.max(heat, before.heat), isLinked: isLinked || before.isLinked });
  });
  return (
    <div class="heat-map" aria-hidden="true">
      {[...steps].map(([step, { heat, isLinked }]) => (
        <i
          key={step}
          class={isLinked ? "linked" : ""}
          style={{
            top: percent(step / MAP_STEPS),
            height: percent(1 / Math.min(rows.length, MAP_STEPS)),
            "--heat": heat,
          }}
        />
      ))}
    </div>
  );
}

export function Listing(props: {
  id: string;
  label: string;
  rows: Row[];
  current: number; // It is brought into sight whenever it changes.
  onChoose: (index: number) => void;
  children: (index: number) => ComponentChildren;
}) {
  const { id, rows, current } = props;
  const box = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const list = box.current;
    if (!list || current < 0) return;
    const offset = current * ROW - list.scrollTop;
    const last = list.clientHeight - ROW;
    const isNear = offset >= -ROW && offset <= last + ROW;
    list.scrollTop +=
      offset - (isNear ? clamp(offset, 0, last) : Math.floor(ROWS_IN_SIGHT / 3) * ROW);
    setTop(list.scrollTop);
  }, [current]);
  const first = Math.max(Math.floor(top / ROW) - SPARE_ROWS, 0);
  const shown = rows.slice(first, first + ROWS_IN_SIGHT + 2 * SPARE_ROWS);
  const go = (index: number) => () => props.onChoose(clamp(index, 0, rows.length - 1));
  return (
    <div class="listing">
      <div
        ref={box}
        role="listbox"
        tabIndex={0}
        aria-label={props.label}
        aria-activedescendant={shown[current - first] && `${id}-${current}`}
        style={{ maxHeight: `${ROWS_IN_SIGHT * ROW}px` }}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeys({
          ArrowUp: go(current - 1),
          ArrowDown: go(current + 1),
          PageUp: go(current - ROWS_IN_SIGHT),
          PageDown: go(current + ROWS_IN_SIGHT),
          Home: go(0),
          End: go(rows.length),
        })}
      >
        <div style={{ height: `${rows.length * ROW}px`, paddingTop: `${first * ROW}px` }}>
          {shown.map(({ heat, isLinked }, i) => (
            // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus.
            // biome-ignore lint/a11y/useKeyWithClickEvents: and takes the keys.
            <div
              key={first + i}
              id={`${id}-${first + i}`}
              role="option"
              aria-selected={first + i === current}
              aria-posinset={first + i + 1}
              aria-setsize={rows.length}
              class={isLinked ? "linked" : ""}
              style={{ height: `${ROW}px`, "--heat": heat }}
              onClick={go(first + i)}
            >
              {props.children(first + i)}
            </div>
          ))}
        </div>
      </div>
      {rows.length > ROWS_IN_SIGHT && <HeatMap rows={rows} />}
    </div>
  );
}
