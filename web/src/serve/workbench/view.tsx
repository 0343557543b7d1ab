// `warpglass analyze` as a page: the source on the left, and what it compiles to on the right.
import { useEffect, useState } from "preact/hooks";
import type { Query } from "../../data/server";
import { capital } from "../../format";
import { Card, Choice, Remarks, Tag, Title } from "../../ui/parts";
import { Failure } from "../answers";
import { DeviceOptions, useFamilies } from "../devices";
import { Field, type Form, filled, Select, Switch } from "../fields";
import { Editor } from "./editor";
import { Figures } from "./figures";
import { Isa } from "./isa";
import { LANGUAGES, type Language, type LanguageName } from "./languages";
import { faultyLines, isOwnFile, type Study, studyIn, type Target, useTargets } from "./studies";

interface Draft {
  source: string;
  targets: string[];
  options: Query;
}

const MOST_TARGETS = 6;

// In the tab's own storage: another user's server may have this address tomorrow.
function useKept<T>(key: string, first: T): [T, (value: T) => void] {
  const [value, setValue] = useState<T>(() => {
    try {
      return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? first;
    } catch {
      return first;
    }
  });
  useEffect(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {} // It then lasts as long as the view.
  }, [key, value]);
  return [value, setValue];
}

function TargetChips(props: {
  language: Language;
  targets: string[];
  onTargets: (targets: string[]) => void;
}) {
  const { targets, onTargets } = props;
  const { families = [] } = useFamilies();
  const add = ({ currentTarget: list }: { currentTarget: HTMLSelectElement }) => {
    if (!targets.includes(list.value)) onTargets([...targets, list.value]);
    list.value = "";
  };
  return (
    <fieldset class="chips" aria-label="Targets">
      {targets.map((name) => (
        <button
          key={name}
          type="button"
          class="chosen"
          aria-label={`Remove ${name}`}
          onClick={() => onTargets(targets.filter((each) => each !== name))}
        >
          {name} ×
        </button>
      ))}
      <select aria-label="Add a target" disabled={targets.length >= MOST_TARGETS} onChange={add}>
        <option value="">Add a target</option>
        <DeviceOptions
          families={families.filter(({ vendor }) => props.language.vendors.includes(vendor))}
        />
      </select>
    </fieldset>
  );
}

function Settings({ form, language }: { form: Form; language: Language }) {
  return (
    <div class="fields">
      <Field form={form} name="group" label="Group size" example="its own, or 256" />
      <Field
        form={form}
        name="global"
        label="Global size"
        tip="Lanes in all, for the time of a launch"
        example="as 1024x1024"
      />
      <Field
        form={form}
        name="trips"
        label="Loop trips"
        tip="For loops whose length is no constant: one number, or LINE=N for each"
        example="as 64, or 5=64"
      />
      <Field form={form} name="dynamic-shared" label="Dynamic shared memory" example="0" />
      <Field form={form} name="cache-hits" label="L2 hits, in percent" example="0" />
      {language.hasFastMath && <Switch form={form} name="fast-math" label="Fast maths" />}
      {language.hasStages && (
        <>
          <Select form={form} name="stage" label="Stage">
            <option value="">compute</option>
            <option>vertex</option>
            <option>fragment</option>
          </Select>
          <Field form={form} name="entry" label="Entry point" example="main" />
        </>
      )}
    </div>
  );
}

// Targets that say the same say it once.
function Messages({ targets }: { targets: Target[] }) {
  const sayers = new Map<string, string[]>();
  for (const { name, failure, value } of targets) {
    const text = failure ?? value?.messages;
    if (text) sayers.set(text, [...(sayers.get(text) ?? []), name]);
  }
  return [...sayers].map(([text, names]) => (
    <Failure key={names.join()} title={names.join(", ")} text={text} />
  ));
}

function remarksOn({ warnings, assumes_trips }: Study) {
  const guess = "a loop's length is assumed: give it under Loop trips";
  return [...warnings, ...(assumes_trips ? [guess] : [])].map((text) => ({ text, remedy: null }));
}

function Bench(props: { name: LanguageName; onLanguage: (name: LanguageName) => void }) {
  const language: Language = LANGUAGES[props.name];
  const [draft, setDraft] = useKept<Draft>(`warpglass-${props.name}`, {
    source: language.source,
    targets: language.targets,
    options: {},
  });
  const [line, setLine] = useState(0);
  const [chosenKernel, setKernel] = useState("");
  const [chosenTarget, setTarget] = useState("");
  const stage: Query = language.hasStages ? { stage: "compute" } : {};
  const options = { language: props.name, ...stage, ...filled(draft.options) };
  const targets = useTargets(draft.targets, options, draft.source);

  const all = targets.flatMap(({ value }) => value?.analysis.kernels ?? []);
  const kernels = new Map(all.map(({ mangled_name, name }) => [mangled_name, name]));
  const symbols = [...kernels.keys()];
  const kernel = kernels.has(chosenKernel) ? chosenKernel : symbols[0];
  const listed = targets.filter(({ value }) => studyIn(value, kernel));
  const target = listed.find(({ name }) => name === chosenTarget) ?? listed[0];
  const study = studyIn(target?.value, kernel);
  const ownLines = study?.lines?.filter(({ file }) => isOwnFile(file)) ?? [];
  const isBusy = targets.some(({ isPending }) => isPending);
  const names = Object.keys(LANGUAGES) as LanguageName[];
  const set = (name: string, value: string) =>
    setDraft({ ...draft, options: { ...draft.options, [name]: value } });
  return (
    <div class="columns uneven bench">
      <Card
        title="Source"
        aside={
          <Choice
            label="Language"
            options={names.map((name) => LANGUAGES[name].title)}
            chosen={names.indexOf(props.name)}
            onChoose={(index) => props.onLanguage(names[index] ?? "opencl")}
          />
        }
      >
        <Editor
          source={draft.source}
          costs={new Map(ownLines.map((each) => [each.line, each.run]))}
          faults={faultyLines(targets)}
          line={line}
          onSource={(source) => setDraft({ ...draft, source })}
          onLine={setLine}
        />
        <p class="caption">
          Beside a line are the instructions that one warp runs for it
          {target && ` on ${target.name}`}. <kbd>Esc</kbd>, then <kbd>Tab</kbd>, leaves the editor.
        </p>
        <Settings form={{ values: draft.options, set }} language={language} />
      </Card>
      <div class="rows" aria-busy={isBusy}>
        <Card
          title={
            <>
              <span class="mono">{kernels.get(kernel ?? "")?.slice(0, 80) ?? "Figures"}</span>{" "}
              <Tag term="modelled">modelled</Tag>
            </>
          }
          aside={
            <>
              <span role="status">{isBusy && "Compiling…"}</span>
              <Choice
                label="Kernel"
                options={[...kernels.values()]}
                chosen={symbols.indexOf(kernel ?? "")}
                onChoose={(index) => setKernel(symbols[index] ?? "")}
              />
            </>
          }
        >
          <TargetChips
            language={language}
            targets={draft.targets}
            onTargets={(chosen) => setDraft({ ...draft, targets: chosen })}
          />
          <Messages targets={targets} />
          <Figures targets={targets} kernel={kernel} />
        </Card>
        {study && target && (
          <Card
            title={`Instructions on ${target.name}`}
            aside={
              <Choice
                label="Target"
                options={listed.map(({ name }) => name)}
                chosen={listed.indexOf(target)}
                onChoose={(index) => setTarget(listed[index]?.name ?? "")}
              />
            }
          >
            {study.reason && <p>{capital(study.reason)}</p>}
            <Isa study={study} line={line} onLine={setLine} />
            <Remarks remarks={remarksOn(study)} />
          </Card>
        )}
      </div>
    </div>
  );
}

export function WorkbenchView() {
  const [kept, setName] = useKept<LanguageName>("warpglass-language", "opencl");
  const name = kept in LANGUAGES ? kept : "opencl";
  return (
    <>
      <Title title="Workbench">
        Edit a kernel, and see what it compiles to on GPUs that you need not have.
      </Title>
      <Bench key={name} name={name} onLanguage={setName} />
    </>
  );
}
