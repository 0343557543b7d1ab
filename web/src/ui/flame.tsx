// A flame graph, with callers on top. Choosing a box zooms to it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { share, time } from "../format";
import { most } from "../numbers";
import { useWidth } from "./chart";
import { matches, onKeys, percent } from "./parts";

export class Flame {
  ns = 0;
  readonly children = new Map<string, Flame>();

  constructor(
    readonly name: string,
    readonly colour: string,
    readonly detail = "",
    readonly parent?: Flame,
  ) {}

  // Finds or makes it. Children of one name stay apart where their colours or details differ.
  child(name: string, colour: string, detail = ""): Flame {
    const key = [colour, name, detail].join("\n");
    const child = this.children.get(key) ?? new Flame(name, colour, detail, this);
    this.children.set(key, child);
    return child;
  }

  add(ns: number): void {
    for (let node: Flame | undefined = this; node; node = node.parent) node.ns += ns;
  }
}

interface Box {
  node: Flame;
  depth: number;
  left: number; // As parts of the width.
  width: number;
}

const ROW = 23;
const NARROWEST = 2;

function layOut(zoomed: Flame, pixels: number): Box[] {
  const above: Flame[] = [];
  for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
  const boxes = above.map((node, depth) => ({ node, depth, left: 0, width: 1 }));
  const place = (node: Flame, depth: number, start: number) => {
    const width = node.ns / zoomed.ns;
    if (!(width * pixels >= NARROWEST)) return;
    boxes.push({ node, depth, left: start, width });
    let left = start;
    for (const child of [...node.children.values()].sort((a, b) => b.ns - a.ns)) {
      place(child, depth + 1, left);
      left += child.ns / zoomed.ns;
    }
  };
  place(zoomed, above.length, 0);
  return boxes;
}

// Give it a new key with a new root.
export function FlameGraph({ root, search }: { root: Flame; search: string }) {
  const [frame, pixels] = useWidth();
  const [zoomed, setZoomed] = useState(root);
  const [current, setCurrent] = useState(root);
  const wantsFocus = useRef(false);
  useLayoutEffect(() => {
    if (wantsFocus.current) frame.current?.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
    wantsFocus.current = false;
  });
  const boxes = layOut(zoomed, pixels);
  const at = boxes.find(({ node }) => node === current) ?? boxes[0];
  const go = (node: Flame | undefined) => {
    wantsFocus.current = true;
    if (node) setCurrent(node);
  };
  const beside = (step: number) => {
    const row = boxes.filter(({ depth }) => depth === at?.depth);
    go(at && row[row.indexOf(at) + step]?.node);
  };
  const keys = onKeys({
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
    ArrowUp: () => go(at?.node.parent),
    ArrowDown: () => go(boxes.find(({ node }) => node.parent === at?.node)?.node),
    Escape: () => {
      go(current);
      setZoomed(root);
    },
  });
  const height = (most(boxes, ({ depth }) => depth) + 1) * ROW;
  return (
    <div ref={frame} class="flame" style={{ height: `${height}px` }}>
      {boxes.map((box, i) => {
        const { node } = box;
        const figures = `${time(node.ns)}, ${share(node.ns / root.ns)}`;
        return (
          <button
            key={i}
            type="button"
            class={matches(node.name, search) ? "" : "faded"}
            tabIndex={box === at ? 0 : -1}
            aria-label={`${node.name}: ${figures}`}
            data-tip={[node.name.slice(0, 400), figures, node.detail].join("\n").trim()}
            style={{
              left: percent(box.left),
              width: percent(box.width),
              top: `${box.depth * ROW}px`,
              backgroundColor: node.colour,
            }}
            onKeyDown={keys}
            onClick={() => {
              go(node);
              setZoomed(node);
            }}
          >
            {box.width * pixels > 28 && <span>{node.name}</span>}
          </button>
        );
      })}
    </div>
  );
}
