import { useState } from "preact/hooks";
import { glossary } from "../data/glossary";
import { capital } from "../format";
import { Card, matches, Search, Title } from "../ui/parts";
import { Better, Explanation } from "../ui/tips";

export function GlossaryView() {
  const [search, setSearch] = useState("");
  const found = glossary.filter(({ name, meaning }) => matches(`${name} ${meaning}`, search));
  const topics = new Set(found.map(({ topic }) => topic));
  return (
    <>
      <div class="spread">
        <Title title="Glossary">
          Point at a dotted word on any page, or move the focus to it, to see its entry. In a
          terminal, use <code>warpglass explain TERM</code>.
        </Title>
        <Search label="Find a term" text={search} onText={setSearch} />
      </div>
      {found.length === 0 && <p class="soft">No term has that in its name or meaning.</p>}
      {[...topics].map((topic) => (
        <Card key={topic} title={topic}>
          <dl class="entries">
            {found
              .filter((entry) => entry.topic === topic)
              .map((entry) => (
                <div key={entry.id}>
                  <dt>
                    <b>{entry.name === "p95" ? entry.name : capital(entry.name)}</b>
                    <Better entry={entry} />
                  </dt>
                  <dd>
                    <Explanation entry={entry} />
                  </dd>
                </div>
              ))}
          </dl>
        </Card>
      ))}
    </>
  );
}
