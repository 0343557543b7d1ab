// The frame of an SVG chart: its size, axes and grid.
import type { ScaleContinuousNumeric } from "d3-scale";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export type Scale = ScaleContinuousNumeric<number, number>;

export interface Axis {
  scale: Scale; // The chart sets its range.
  title?: string;
  ticks: (room: number) => number[];
  format: (value: number) => string;
}

export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(box.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    if (box.current) observer.observe(box.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [box, width];
}

export function evenTicks(scale: Scale, gap: number): Axis["ticks"] {
  return (room) => scale.ticks(Math.max(room / gap, 2));
}

export function Chart(props: {
  label: string;
  height: number;
  left?: number;
  right?: number;
  x: Axis;
  y: Axis;
  children: (x: Scale, y: Scale) => ComponentChildren;
}) {
  const [box, width] = useWidth();
  const { x, y, height } = props;
  const [left, right, top] = [props.left ?? 44, width - (props.right ?? 16), y.title ? 28 : 10];
  const bottom = height - (x.title ? 42 : 24);
  x.scale.range([left, right]);
  y.scale.range([bottom, top]);
  return (
    <div ref={box} class="chart" style={{ height: `${height}px` }}>
      {width > 0 && (
        // biome-ignore lint/a11y/useSemanticElements: a chart with links is a group, not a form.
        <svg width={width} height={height} role="group" aria-label={props.label}>
          <g class="axes">
            {y.ticks(bottom - top).map((tick) => (
              <g key={tick} transform={`translate(0 ${Math.round(y.scale(tick)) + 0.5})`}>
                <line x1={left} x2={right} />
                <text x={left - 8} dy="0.32em" text-anchor="end">
                  {y.format(tick)}
                </text>
              </g>
            ))}
            {x.ticks(right - left).map((tick) => (
              <g key={tick} transform={`translate(${Math.round(x.scale(tick)) + 0.5} ${bottom})`}>
                <line y2="5" />
                <text y="18" text-anchor="middle">
                  {x.format(tick)}
                </text>
              </g>
            ))}
            <text x={(left + right) / 2} y={height - 4} text-anchor="middle" class="axis-title">
              {x.title}
            </text>
            <text y="12" class="axis-title">
              {y.title}
            </text>
          </g>
          {props.children(x.scale, y.scale)}
        </svg>
      )}
    </div>
  );
}
