import { useCallback, useEffect, useRef } from "react";
import { addresses } from "../api/addresses";
import { attempt } from "../ui/toasts";
import { Flow } from "./Flow";
import { markedLocations } from "./marks";
import type { Sheet } from "./sheet";

/** A player over its transcript, cued to the marked passage. */
export function Recording(sheet: Sheet) {
  const player = useRef<HTMLAudioElement>(null);
  const cue = markedLocations(sheet.marks)[0]?.seconds?.[0];
  useEffect(() => {
    if (player.current && cue !== undefined) player.current.currentTime = cue;
  }, [cue]);
  const play = useCallback((seconds: number) => {
    if (!player.current) return;
    player.current.currentTime = seconds;
    attempt(() => player.current?.play());
  }, []);
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      {/* biome-ignore lint/a11y/useMediaCaption: the transcript stands below it */}
      <audio
        ref={player}
        controls
        preload="metadata"
        src={addresses.original(sheet.doc.id)}
        className="mx-auto my-3 w-[min(42rem,100%-2rem)] shrink-0"
      />
      <Flow {...sheet} onPlay={play} />
    </div>
  );
}
