import { Chart } from "../ui/chart";
import { Waiting } from "../ui/marks";
import type { Store } from "./store";

/** Python's heat map of ranks and steps. A click selects the rank. */
export function Ranks({ store }: { store: Store }) {
  const state = store.link.watch<object>("ranks");
  if (!state.value) return <Waiting state={state} />;
  const numbers = store.work.dimensions.rank?.numbers;
  return (
    <Chart
      link={store.link}
      spec={state.value}
      widest={1100}
      onClick={({ rank }) => numbers && store.pick("rank", numbers.indexOf(rank as number))}
    />
  );
}
