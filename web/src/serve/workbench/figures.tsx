// One kernel's figures, with the targets side by side.

import type { ComponentChildren } from "preact";
import { amount, capital, exact, NONE, share } from "../../format";
import { volume } from "../../numbers";
import { Term } from "../../ui/tips";
import { calculatorLink } from "../calculator";
import { type Study, studyIn, type Target } from "./studies";

interface Figure {
  term: string;
  title: string;
  value: (study: Study) => number | null | undefined;
  format: (value: number | null | undefined) => string;
  better?: 1 | -1; // The sign of a change for the better.
}

const FIGURES: Figure[] = [
  { term: "registers", title: "Registers", value: (it) => it.registers, format: exact, better: -1 },
  {
    term: "spills",
    title: "Spilled bytes",
    value: (it) => it.spill_bytes,
    format: exact,
    better: -1,
  },
  {
    term: "occupancy",
    title: "Occupancy",
    value: (it) => it.theoretical_occupancy / 100,
    format: share,
    better: 1,
  },
  {
    term: "static_instructions",
    title: "Instructions",
    value: (it) => it.instructions,
    format: exact,
    better: -1,
  },
  {
    term: "alu_fetch_ratio",
    title: "ALU:fetch",
    value: (it) => it.alu_fetch_ratio,
    format: amount,
  },
  {
    term: "cycles_per_warp",
    title: "Cycles a warp",
    value: (it) => it.cycles_per_warp,
    format: amount,
    better: -1,
  },
];

function Changed(props: { figure: Figure; now: Study; before: Study | undefined }) {
  const { value, format, better } = props.figure;
  const [now, before] = [value(props.now), props.before && value(props.before)];
  const hasChanged = now != null && before != null && format(now) !== format(before);
  const tone = hasChanged && better && (Math.sign(now - before) === better ? "good" : "warning");
  return (
    <>
      {hasChanged && <small>{format(before)} → </small>}
      <span class={tone || ""}>{format(now)}</span>
    </>
  );
}

function launchOf(study: Study, device: string): string {
  return calculatorLink({
    device,
    group: String(volume(study.group)),
    registers: String(study.registers),
    "shared-mem": String(study.shared_bytes),
    "sub-group": String(study.warp_size),
    "scalar-registers": String(study.scalar_registers || ""),
  });
}

type Row = [key: string, label: ComponentChildren, (study: Study, of: Target) => ComponentChildren];

function Comparison(props: { label: string; targets: Target[]; kernel?: string; rows: Row[] }) {
  return (
    <div class="scrolls">
      <table aria-label={props.label}>
        <thead>
          <tr>
            <td />
            {props.targets.map(({ name }) => (
              <th key={name} scope="col" class="figure-cell">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map(([key, label, show]) => (
            <tr key={key}>
              <th scope="row">{label}</th>
              {props.targets.map((target) => {
                const study = studyIn(target.value, props.kernel);
                const isStale = target.isPending || target.failure;
                return (
                  <td key={target.name} class={`figure-cell ${isStale ? "stale" : ""}`}>
                    {study ? show(study, target) : NONE}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Figures({ targets, kernel }: { targets: Target[]; kernel?: string }) {
  const main = FIGURES.map((figure): Row => {
    const show: Row[2] = (study, { name, earlier }) => {
      const text = <Changed figure={figure} now={study} before={studyIn(earlier, kernel)} />;
      return figure.term === "occupancy" ? <a href={launchOf(study, name)}>{text}</a> : text;
    };
    return [
      figure.term,
      <Term key="term" id={figure.term}>
        {figure.title}
      </Term>,
      show,
    ];
  });
  main.push([
    "bottleneck",
    <Term key="term" id="bottleneck" />,
    ({ bottleneck, reason }) => <b data-tip={reason}>{bottleneck ?? NONE}</b>,
  ]);
  const studies = targets.flatMap(({ value }) => studyIn(value, kernel) ?? []);
  const all = (studies[0]?.display ?? []).flatMap(([section, label, meaning], i): Row[] => {
    if (!studies.some(({ display }) => display[i]?.[3])) return [];
    const title = section === "Instructions" ? `Instructions: ${label}` : capital(label);
    const explained = (
      <button type="button" class="term" data-tip={capital(meaning)}>
        {title}
      </button>
    );
    return [[title, explained, ({ display }) => display[i]?.[3] || NONE]];
  });
  return (
    <>
      <Comparison label="Figures" targets={targets} kernel={kernel} rows={main} />
      {all.length > 0 && (
        <details class="inner">
          <summary>All figures</summary>
          <Comparison label="All figures" targets={targets} kernel={kernel} rows={all} />
        </details>
      )}
    </>
  );
}
