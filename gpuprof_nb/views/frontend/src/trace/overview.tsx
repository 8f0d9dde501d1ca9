import { useState } from "preact/hooks";
import type { Finding } from "../data/types";
import * as format from "../ui/format";
import { Tiles, Warnings } from "../ui/marks";
import type { Store } from "./store";

const FIRST_FINDINGS = 3;

export function Overview({ store }: { store: Store }) {
  const { origin, tiles, warnings, findings, remarks } = store.about;
  const [all, setAll] = useState(false);
  const shown = all ? findings : findings.slice(0, FIRST_FINDINGS);
  return (
    <header>
      <p class="faint">{origin.join(" · ")}</p>
      <Tiles tiles={tiles} />
      <Warnings warnings={warnings} />
      {shown.map((finding) => (
        <FindingCard key={finding} store={store} finding={finding} />
      ))}
      {shown.length < findings.length && (
        <button type="button" onClick={() => setAll(true)}>
          {format.counted(findings.length - shown.length, "more finding")}
        </button>
      )}
      {remarks.map((remark) => (
        <p key={remark} class="faint">
          {remark}
        </p>
      ))}
    </header>
  );
}

function FindingCard({ store, finding }: { store: Store; finding: Finding }) {
  const { line, op, name } = store.work.dimensions;
  const places: [string, number | undefined, string][] = [
    ["line", finding.line === null ? -1 : line?.numbers?.indexOf(finding.line), `line ${finding.line}`],
    ["name", finding.kernel === null ? -1 : name.labels.indexOf(finding.kernel), "the kernel"],
    ["op", finding.op === null ? -1 : op?.labels.indexOf(finding.op), `${finding.op}`],
  ];
  return (
    <details class="finding">
      <summary>
        <span>
          <b>{finding.title}.</b> {finding.message}
        </span>
        <small>
          {finding.saving === null ? "details" : `could save up to ${format.time(finding.saving)}`}
        </small>
      </summary>
      {finding.advice && <p>{finding.advice}</p>}
      {finding.evidence && <p class="faint">{finding.evidence}</p>}
      <span class="buttons">
        {places.map(
          ([key, place = -1, text]) =>
            place >= 0 && (
              <button
                key={key}
                type="button"
                aria-pressed={store.picks.value[key] === place}
                onClick={() => store.pick(key, place)}
              >
                Select {text}
              </button>
            ),
        )}
      </span>
    </details>
  );
}
