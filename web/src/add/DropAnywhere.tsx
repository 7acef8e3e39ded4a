import { useEffect, useState } from "react";
import { mayWrite } from "../app/access";
import { attempt } from "../ui/toasts";
import { openAdd } from "./AddDialog";
import { fromDrop } from "./picking";
import { upload } from "./uploads";

const hasFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files") && mayWrite();

/** Takes files and folders that are dropped anywhere on the page. */
export function DropAnywhere() {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    function onDragOver(event: DragEvent) {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(true);
    }
    function onDrop(event: DragEvent) {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(false);
      openAdd("files");
      attempt(async () => upload(await fromDrop(event.dataTransfer as DataTransfer)));
    }
    addEventListener("dragenter", onDragOver, listening);
    addEventListener("dragover", onDragOver, listening);
    addEventListener("dragleave", (event) => event.relatedTarget || setOver(false), listening);
    addEventListener("drop", onDrop, listening);
    return () => listening.abort();
  }, []);
  if (!isOver) return null;
  return (
    <div className="pointer-events-none fixed inset-2 z-50 grid place-items-center rounded-xl border-2 border-dashed border-accent bg-tint/90 font-serif text-xl text-accent">
      Drop to add to the library
    </div>
  );
}
