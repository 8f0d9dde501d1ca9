import { useMemo, useState } from "preact/hooks";
import { Chart } from "../ui/chart";
import { Choice } from "../ui/controls";
import { Waiting } from "../ui/marks";
import type { Store } from "./store";

type HeatMaps = { title: string; spec: { encoding: object } }[];

/** Python's heat maps of ranks and steps. A click selects the rank. */
export function Ranks({ store }: { store: Store }) {
  const state = store.link.watch<HeatMaps>("ranks");
  const [shown, show] = useState(0);
  const numbers = store.work.dimensions.rank?.numbers;
  const picked = numbers?.[store.picks.value.rank];
  const spec = useMemo(() => {
    const whole = state.value?.[shown].spec;
    if (!whole || picked === undefined) return whole;
    const opacity = { condition: { test: { field: "rank", equal: picked }, value: 1 }, value: 0.35 };
    return { ...whole, encoding: { ...whole.encoding, opacity } };
  }, [state.value, shown, picked]);
  if (!state.value || !spec) return <Waiting state={state} />;
  return (
    <>
      <div class="tools">
        <Choice
          label="Show"
          value={`${shown}`}
          options={state.value.map(({ title }, i) => [`${i}`, title])}
          onChange={(i) => show(Number(i))}
        />
      </div>
      <Chart
        link={store.link}
        spec={spec}
        onClick={({ rank }) => numbers && store.pick("rank", numbers.indexOf(rank as number))}
      />
    </>
  );
}
