// `warpglass occupancy` as a page. Its address holds the launch, so that it can be kept.

import { useEffect, useState } from "preact/hooks";
import type { Occupancy } from "../data/details";
import type { Query } from "../data/server";
import { volume } from "../numbers";
import { link } from "../route";
import { Command } from "../ui/missing";
import { Card, Remarks, Title } from "../ui/parts";
import { OccupancyCards } from "../views/kernel/occupancy";
import { Failure, useAnswer } from "./answers";
import { DeviceOptions, type Family, familyOf, useFamilies } from "./devices";
import { Field, type Form, filled, Select, Switch } from "./fields";

type Worded = "curves" | "limited_by" | "changes" | "limit_rows" | "waves_text";
type Calculated = Omit<Occupancy, Worded> & {
  display: Pick<Occupancy, Worded>;
  device: { name: string; family: string; cores: number };
  group: number[];
  notes: string[];
};

const FIRST: Query = { device: "sm_90", group: "256", registers: "48", "shared-mem": "8192" };
const FOR_ANY_FAMILY = ["group", "global", "registers", "shared-mem"];
const SWITCHES = ["barrier", "no-opt-in", "cu-mode", "large-grf"];

export function calculatorLink(values: Query): string {
  return link("occupancy", new URLSearchParams(filled(values)).toString());
}

function commandFor(values: Query): string {
  const quoted = (word: string) =>
    /^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const options = Object.entries(values).map(([name, value]) =>
    SWITCHES.includes(name) ? quoted(`--${name}`) : `${quoted(`--${name}`)} ${quoted(value)}`,
  );
  return ["warpglass occupancy", ...options].join(" ");
}

function VendorFields({ form, family }: { form: Form; family: Family }) {
  const isRdna = family.vendor === "AMD" && family.warp_sizes.length > 1;
  return (
    <>
      {family.warp_sizes.length > 1 && (
        <Select form={form} name="sub-group" label="Warp size">
          <option value="">The usual</option>
          {family.warp_sizes.map((size) => (
            <option key={size}>{size}</option>
          ))}
        </Select>
      )}
      {family.vendor === "NVIDIA" && (
        <>
          <Field form={form} name="barriers" label="Barriers" example="0" />
          <Field form={form} name="carveout" label="Carve-out, in percent" example="the best" />
          <Switch form={form} name="no-opt-in" label="At most 48 KiB shared" />
        </>
      )}
      {family.vendor === "AMD" && (
        <Field form={form} name="scalar-registers" label="Scalar registers" example="0" />
      )}
      {family.vendor !== "NVIDIA" && <Switch form={form} name="barrier" label="Has a barrier" />}
      {isRdna && <Switch form={form} name="cu-mode" label="CU mode" />}
      {family.vendor === "Intel" && (family.registers?.most ?? 0) > 128 && (
        <Switch form={form} name="large-grf" label="Large GRF" />
      )}
    </>
  );
}

function LaunchFields(props: { form: Form; families: Family[]; last: Calculated | undefined }) {
  const { form, families, last } = props;
  const family = familyOf(families, form.values.device ?? "");
  const warp = Math.min(...(family?.warp_sizes ?? []));
  const lanes = last && volume(last.group);
  return (
    <div class="fields">
      <Select form={form} name="device" label="Device">
        <DeviceOptions families={families} />
      </Select>
      <Field
        form={form}
        name="group"
        label="Group size"
        tip="Lanes in a group, as 256 or 16x16"
        slider={family && { min: warp, step: warp, max: family.largest_group, read: lanes }}
      />
      <Field
        form={form}
        name="registers"
        label="Registers"
        tip="For each lane; on Intel, for each thread"
        slider={family?.registers ? { min: 0, step: 1, max: family.registers.most } : undefined}
      />
      <Field
        form={form}
        name="shared-mem"
        label="Shared memory"
        tip="A group's bytes, static plus dynamic, as 4096 or 48K"
        slider={
          family && { min: 0, step: 1024, max: family.shared_bytes.most, read: last?.shared_bytes }
        }
      />
      <Field
        form={form}
        name="global"
        label="Global size"
        tip="Lanes in all: in CUDA, grid times block"
        example="as 1024x1024"
      />
      <Field form={form} name="units" label={`${family?.unit ?? "Unit"}s`} example="the device's" />
      {family && <VendorFields form={form} family={family} />}
    </div>
  );
}

export function CalculatorView({ route }: { route: string[] }) {
  const { families, failure } = useFamilies();
  const [values, setValues] = useState<Query>(() =>
    route[0] ? Object.fromEntries(new URLSearchParams(route[0])) : FIRST,
  );
  const answer = useAnswer<Calculated>("api/occupancy", filled(values), 30);
  useEffect(() => {
    // Browsers refuse an address that changes with each step of a slider.
    const timer = setTimeout(() => history.replaceState(null, "", calculatorLink(values)), 300);
    return () => clearTimeout(timer);
  }, [values]);
  const set = (name: string, value: string) =>
    setValues((now) => {
      const kept = Object.entries(now).filter(
        ([each]) => name !== "device" || each === name || FOR_ANY_FAMILY.includes(each),
      );
      return { ...Object.fromEntries(kept), [name]: value };
    });
  const { value } = answer;
  const isIntel = familyOf(families ?? [], value?.device.family ?? "")?.vendor === "Intel";
  return (
    <>
      <Title title="Occupancy">How full a launch keeps a GPU, and what would raise that.</Title>
      <Card title="The launch">
        {families && <LaunchFields form={{ values, set }} families={families} last={value} />}
        <Failure text={failure ?? answer.failure} />
      </Card>
      {value && (
        <div class={`rows ${answer.failure ? "stale" : ""}`} aria-busy={answer.isPending}>
          <OccupancyCards
            occupancy={{ ...value, ...value.display }}
            aside={`${value.device.name}, with ${value.device.cores} cores`}
            registersOf={isIntel ? "a warp" : "a lane"}
          />
          <Card title="At the command line">
            <Command text={commandFor(filled(values))} />
            <Remarks remarks={value.notes.map((text) => ({ text, remedy: null }))} />
          </Card>
        </div>
      )}
    </>
  );
}
