import { type ComponentProps, useId } from "react";
import { Input } from "../ui/form";

const USUAL_TOKENS = [200, 320, 500, 1000, 2000];

export function PassageSizeField(props: ComponentProps<"input"> & { hint?: string }) {
  const list = useId();
  return (
    <div>
      <Input
        label="Passage size, in tokens"
        name="passage_tokens"
        type="number"
        list={list}
        {...props}
      />
      <datalist id={list}>
        {USUAL_TOKENS.map((tokens) => (
          <option key={tokens} value={tokens} />
        ))}
      </datalist>
    </div>
  );
}
