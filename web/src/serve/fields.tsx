// The inputs of a form whose values are the options of a command.
import type { ComponentChildren } from "preact";
import type { Query } from "../data/server";

export interface Form {
  values: Query;
  set: (name: string, value: string) => void;
}

interface Props {
  form: Form;
  name: string;
  label: string;
  tip?: string;
}

export interface Slider {
  min: number;
  step: number;
  max: number;
  read?: number; // What the server made of a text such as 48K.
}

export function Field(props: Props & { example?: string; slider?: Slider }) {
  const { form, name, label, slider } = props;
  const value = form.values[name] ?? "";
  const onInput = (event: { currentTarget: HTMLInputElement }) =>
    form.set(name, event.currentTarget.value);
  return (
    <div class="field">
      <label>
        <span data-tip={props.tip}>{label}</span>
        <input value={value} placeholder={props.example} spellcheck={false} onInput={onInput} />
      </label>
      {slider && (
        <input
          type="range"
          aria-label={`Slide ${label.toLowerCase()}`}
          min={slider.min}
          step={slider.step}
          max={slider.max}
          value={/^\d+$/.test(value) ? value : (slider.read ?? 0)}
          onInput={onInput}
        />
      )}
    </div>
  );
}

export function Select({ form, name, label, children }: Props & { children: ComponentChildren }) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        <select
          aria-label={label}
          value={form.values[name] ?? ""}
          onChange={(event) => form.set(name, event.currentTarget.value)}
        >
          {children}
        </select>
      </label>
    </div>
  );
}

export function Switch({ form, name, label, tip }: Props) {
  return (
    <label class="switch">
      <input
        type="checkbox"
        checked={form.values[name] === "1"}
        onChange={(event) => form.set(name, event.currentTarget.checked ? "1" : "")}
      />
      <span data-tip={tip}>{label}</span>
    </label>
  );
}

export function filled(values: Query): Query {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim() !== ""));
}
