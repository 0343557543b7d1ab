// Paints the part of the timeline that is in sight.
import { scaleLinear } from "d3-scale";
import { exact, instant } from "../../format";
import { clamp } from "../../numbers";
import { INK_ON_FILLS } from "../../ui/palette";
import {
  type Bar,
  HEADING_HEIGHT,
  indicesIn,
  type Label,
  type Model,
  ROW_HEIGHT,
  type Row,
  type Span,
  type Spot,
} from "./model";

export const GUTTER = 104;
export const RULER = 28;
const PADDING = 3;

export interface Scene {
  model: Model;
  width: number;
  height: number;
  scroll: number;
  span: Span;
  found: Set<Label> | null; // Others fade.
  selected: Spot | null;
  partner: Spot | null;
  brush: Span | null;
}

export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private readonly style: CSSStyleDeclaration;
  private readonly perNs: number;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly scene: Scene,
  ) {
    canvas.width = scene.width * devicePixelRatio;
    canvas.height = scene.height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("the browser gives no canvas");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    pen.letterSpacing = "0.01px"; // Turns ligatures off.
    this.pen = pen;
    this.style = getComputedStyle(canvas);
    this.perNs = (scene.width - GUTTER) / (scene.span.to - scene.span.from);
  }

  paint(): void {
    const { model, height, width, span, brush } = this.scene;
    const ticks = scaleLinear([span.from, span.to], []).ticks((width - GUTTER) / 130);
    this.use("--rule");
    for (const tick of ticks) this.pen.fillRect(Math.round(this.x(tick)), 0, 1, height);
    for (const row of model.rows) {
      const y = this.y(row);
      if (y + ROW_HEIGHT < RULER || y - HEADING_HEIGHT > height) continue;
      this.paintNames(row, y);
      this.paintBars(row, y);
    }
    this.paintSelection();
    this.paintRuler(ticks);
    if (!brush) return;
    this.use("--accent");
    this.pen.globalAlpha = 0.2;
    this.pen.fillRect(this.x(brush.from), 0, this.x(brush.to) - this.x(brush.from), height);
  }

  private x(time: number): number {
    return clamp(GUTTER + (time - this.scene.span.from) * this.perNs, GUTTER, this.scene.width);
  }

  private y(row: Row): number {
    return RULER + row.top - this.scene.scroll;
  }

  private use(colour: string, weight = 400): void {
    // A variable has both themes' colours, and only a property resolves to one.
    this.pen.canvas.style.color = `var(${colour})`;
    this.pen.fillStyle = this.pen.strokeStyle = this.style.color;
    this.pen.font = `${weight} 12px ${this.style.fontFamily}`;
    this.pen.globalAlpha = 1;
  }

  private write(text: string, x: number, y: number, room: number): void {
    let shown = text.slice(0, room / 4);
    for (let width = 0; shown.length > 2; shown = shown.slice(0, (shown.length * room) / width)) {
      width = this.pen.measureText(shown === text ? shown : `${shown}…`).width;
      if (width <= room) break;
    }
    if (shown === text || shown.length > 2) {
      this.pen.fillText(shown === text ? shown : `${shown}…`, x, y);
    }
  }

  private paintNames({ heading, title }: Row, y: number): void {
    const { width } = this.scene;
    if (heading) {
      this.use("--well");
      this.pen.fillRect(0, y - HEADING_HEIGHT + PADDING, width, HEADING_HEIGHT - 2 * PADDING);
      this.use("--ink", 600);
      this.write(heading, 10, y - HEADING_HEIGHT / 2, width - 20);
    }
    this.use("--soft");
    this.write(title, 10, y + ROW_HEIGHT / 2, GUTTER - 16);
  }

  private fill(bar: Bar, left: number, width: number, y: number, density: number): void {
    const { found } = this.scene;
    const isFaded = found !== null && !found.has(bar.label);
    this.pen.globalAlpha = isFaded ? 0.15 : 0.55 + 0.45 * Math.min(density, 1);
    this.pen.fillStyle = bar.label.fill;
    this.pen.fillRect(left, y + PADDING, width, ROW_HEIGHT - 2 * PADDING);
  }

  // Bars under a pixel wide share their pixel: the longest gives its colour, and all its strength.
  private paintBars(row: Row, y: number): void {
    const { span, found } = this.scene;
    const weight = (bar: Bar) => (found?.has(bar.label) ? Number.MAX_VALUE : bar.busy);
    const [first, end] = indicesIn(row, span);
    let [column, busy] = [-1, 0];
    let longest: Bar | undefined;
    const flush = () => {
      if (longest) this.fill(longest, column, 1, y, found ? 1 : busy * this.perNs);
      [longest, busy] = [undefined, 0];
    };
    for (let i = first; i < end; i++) {
      const bar = row.bars[i];
      if (!bar || bar.end < span.from) continue;
      const left = this.x(bar.start);
      const width = this.x(bar.end) - left;
      if (width >= 1) {
        this.paintWideBar(bar, left, width, y);
        continue;
      }
      if (Math.floor(left) !== column) flush();
      column = Math.floor(left);
      busy += bar.busy;
      if (!longest || weight(bar) > weight(longest)) longest = bar;
    }
    flush();
  }

  private paintWideBar(bar: Bar, left: number, width: number, y: number): void {
    this.fill(bar, left, width > 4 ? width - 1 : width, y, bar.busy / (bar.end - bar.start));
    if (width < 30 || this.pen.globalAlpha < 0.4) return;
    const { title, instrumented } = bar.label;
    const own = instrumented ? `${title} (counted)` : title;
    this.pen.globalAlpha = 1;
    this.pen.fillStyle = INK_ON_FILLS;
    const text = bar.events > 1 ? `${exact(bar.events)} merged` : own;
    this.write(text, left + 5, y + ROW_HEIGHT / 2 + 0.5, width - 10);
  }

  private paintSelection(): void {
    const { selected, partner, span } = this.scene;
    const spots = [selected ?? [], partner ?? []].flat();
    const shown = spots.filter(({ bar }) => bar.end >= span.from && bar.start <= span.to);
    this.use("--ink");
    for (const spot of shown) {
      const left = this.x(spot.bar.start);
      const width = Math.max(this.x(spot.bar.end) - left, 2);
      this.pen.lineWidth = spot === selected ? 2 : 1;
      this.pen.strokeRect(
        left,
        this.y(spot.row) + PADDING - 1,
        width,
        ROW_HEIGHT - 2 * PADDING + 2,
      );
    }
    this.pen.beginPath();
    // From the command's lower edge to its call's upper one.
    for (const { row, bar } of shown) {
      const edge = row.track.kind === "queue" ? ROW_HEIGHT - PADDING : PADDING;
      this.pen.lineTo(this.x(bar.start), this.y(row) + edge);
    }
    this.pen.stroke();
  }

  private paintRuler(ticks: number[]): void {
    const { width, span } = this.scene;
    const step = (ticks[1] ?? span.to) - (ticks[0] ?? span.from);
    this.use("--card");
    this.pen.fillRect(0, 0, width, RULER);
    this.use("--rule");
    for (const tick of ticks) this.pen.fillRect(Math.round(this.x(tick)), 6, 1, RULER - 6);
    this.use("--soft");
    for (const tick of ticks) {
      const [text, x] = [instant(tick, step), this.x(tick) + 5];
      if (x + this.pen.measureText(text).width < width) this.pen.fillText(text, x, RULER / 2);
    }
  }
}
