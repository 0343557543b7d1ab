import { useState } from "preact/hooks";
import { amount } from "../../format";
import { Missing } from "../../ui/missing";
import { Choice, Remarks, Title } from "../../ui/parts";
import { Failure } from "../answers";
import { facts } from "../facts";
import { DevicePanel, MachinePanel, TOPICS } from "./panels";
import { KEPT_SAMPLES, useSamples } from "./samples";

const SPANS = [KEPT_SAMPLES / 5, KEPT_SAMPLES].map((size) => (size * facts.interval_ms) / 1000);

function spanName(seconds: number): string {
  return seconds < 60 ? `${amount(seconds)} s` : `${amount(seconds / 60)} min`;
}

export function LiveView() {
  const [isPaused, setPaused] = useState(false);
  const [span, setSpan] = useState(0);
  const [hidden, setHidden] = useState<string[]>([]);
  const { history, latest, failure } = useSamples(isPaused);
  const seconds = SPANS[span] ?? 0;
  const timeOf = (unix_ms: number) => (unix_ms - (latest?.unix_ms ?? 0)) / 1000;
  // The machine's clock may have been set back.
  const samples = history.filter(
    ({ unix_ms }) => timeOf(unix_ms) >= -seconds && timeOf(unix_ms) <= 0,
  );
  const sight = { samples, times: samples.map(({ unix_ms }) => timeOf(unix_ms)), seconds, hidden };
  const toggle = (title: string) =>
    setHidden(hidden.includes(title) ? hidden.filter((it) => it !== title) : [...hidden, title]);
  return (
    <>
      <div class="spread">
        <Title title="Live">
          {facts.host}, sampled every {amount(facts.interval_ms / 1000)} s.
        </Title>
        <div class="aside">
          <Choice label="Last" options={SPANS.map(spanName)} chosen={span} onChoose={setSpan} />
          <button type="button" onClick={() => setPaused(!isPaused)}>
            {isPaused ? "Resume" : "Pause"}
          </button>
        </div>
      </div>
      <fieldset class="chips" aria-label="Charts">
        {TOPICS.map(([title]) => (
          <button
            key={title}
            type="button"
            aria-pressed={!hidden.includes(title)}
            onClick={() => toggle(title)}
          >
            {title}
          </button>
        ))}
      </fieldset>
      <Failure text={failure} />
      {latest && (
        <div class={`rows ${failure ? "stale" : ""}`}>
          {latest.devices.map((device) => (
            <DevicePanel key={device.id} device={device} sight={sight} />
          ))}
          {latest.devices.length === 0 && (
            <Missing title="No GPU was found" command="warpglass doctor">
              The monitor reads NVIDIA's, AMD's and Intel's drivers. This checks the set-up:
            </Missing>
          )}
          <MachinePanel machine={latest.machine} sight={sight} />
          <Remarks
            remarks={latest.notices.map(({ source, reason }) => ({
              text: `\`${source}\` is off: ${reason}`,
              remedy: null,
            }))}
          />
        </div>
      )}
    </>
  );
}
