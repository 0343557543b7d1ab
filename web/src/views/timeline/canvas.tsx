// The timeline's picture, and what the pointer does on it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "../../theme";
import { useWidth } from "../../ui/chart";
import { hideTip, showTipAt, TipLines } from "../../ui/tips";
import { summaryOf } from "./details";
import { GUTTER, Painter, RULER, type Scene } from "./draw";
import { nearestBar, ROW_HEIGHT, type Span, type Spot } from "./model";
import { panned, zoomed } from "./spans";

const REACH = 4; // In pixels: how far from a bar a pointer still means it.
const TALLEST = 520;

interface Drag {
  x: number;
  y: number;
  span: Span;
  scroll: number;
  brushes: boolean;
  hasMoved: boolean;
}

type Props = Pick<Scene, "model" | "span" | "found" | "selected" | "partner"> & {
  onSpan: (change: (span: Span) => Span) => void;
  onSelect: (spot: Spot | null) => void;
  onKeyDown: (event: KeyboardEvent) => void;
};

export function TimelineCanvas(props: Props) {
  const { model, span, selected } = props;
  const [box, width] = useWidth();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<Drag | null>(null);
  const [scroll, setScroll] = useState(0);
  const [brush, setBrush] = useState<Span | null>(null);
  const fullHeight = RULER + model.height + 8;
  const height = Math.min(fullHeight, TALLEST);
  useTheme();
  useLayoutEffect(() => {
    if (!canvas.current || width <= GUTTER) return;
    new Painter(canvas.current, { ...props, width, height, scroll, brush }).paint();
  });
  useLayoutEffect(() => {
    if (!selected || !box.current) return;
    const { top } = selected.row;
    const lowest = top + ROW_HEIGHT + RULER - height;
    box.current.scrollTop = Math.min(Math.max(box.current.scrollTop, lowest), top);
  }, [selected, box, height]);

  const nsInPixel = (span.to - span.from) / (width - GUTTER);
  const timeAt = (x: number) => span.from + (x - GUTTER) * nsInPixel;
  const spotAt = ({ offsetX, offsetY }: MouseEvent): Spot | null => {
    const [y, at] = [offsetY - RULER + scroll, timeAt(offsetX)];
    const row = model.rows.find(({ top }) => y >= top && y < top + ROW_HEIGHT);
    const bar = row && offsetX >= GUTTER && offsetY >= RULER && nearestBar(row, at);
    const isNear = bar && Math.max(bar.start - at, at - bar.end) <= REACH * nsInPixel;
    return isNear ? { row, bar } : null;
  };

  const onPointerDown = (event: PointerEvent) => {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    const [x, y] = [event.offsetX, event.offsetY];
    drag.current = { x, y, span, scroll, brushes: event.shiftKey || y < RULER, hasMoved: false };
  };
  const onPointerMove = (event: PointerEvent) => {
    const start = drag.current;
    const spot = start ? null : spotAt(event);
    if (spot) showTipAt(<TipLines lines={summaryOf(spot)} />, event);
    else hideTip();
    if (!start) return;
    const [right, down] = [event.offsetX - start.x, event.offsetY - start.y];
    start.hasMoved ||= Math.hypot(right, down) > REACH;
    if (!start.hasMoved) return;
    if (start.brushes) {
      const ends = [timeAt(start.x), timeAt(event.offsetX)];
      setBrush({ from: Math.min(...ends), to: Math.max(...ends) });
      return;
    }
    props.onSpan(() => panned(start.span, -right / (width - GUTTER)));
    if (box.current) box.current.scrollTop = start.scroll - down;
  };
  const endDrag = () => {
    drag.current = null;
    setBrush(null);
  };
  const onPointerUp = (event: PointerEvent) => {
    if (brush) props.onSpan(() => brush);
    if (drag.current?.hasMoved === false) props.onSelect(spotAt(event));
    endDrag();
  };
  // Over the names, the wheel scrolls as usual.
  const onWheel = (event: WheelEvent) => {
    if (event.offsetX < GUTTER) return;
    event.preventDefault();
    hideTip();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [right, down] = [event.deltaX * unit, event.deltaY * unit];
    const part = (event.offsetX - GUTTER) / (width - GUTTER);
    props.onSpan((now) =>
      Math.abs(right) > Math.abs(down)
        ? panned(now, right / width)
        : zoomed(now, Math.exp(-down / 300), now.from + part * (now.to - now.from)),
    );
  };

  return (
    <div
      ref={box}
      class="tracks"
      style={{ height: `${height}px` }}
      onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${fullHeight}px` }}>
        {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the keys. */}
        <canvas
          ref={canvas}
          role="application"
          tabIndex={0}
          aria-label="Timeline. Arrow keys choose events, plus and minus zoom, and A and D pan."
          style={{ width: `${width}px`, height: `${height}px` }}
          onPointerDown={onPointerDown}
          onPointerMove={onPointerMove}
          onPointerUp={onPointerUp}
          onPointerCancel={endDrag}
          onPointerLeave={hideTip}
          onWheel={onWheel}
          onKeyDown={props.onKeyDown}
        />
      </div>
    </div>
  );
}
