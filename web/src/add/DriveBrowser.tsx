import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, FileText, Folder } from "lucide-react";
import { useState } from "react";
import { api, reply } from "../api/client";
import { go, toLibrary } from "../app/navigation";
import { announce } from "../library/rereading";
import { count, fileSize } from "../text/format";
import { IconButton } from "../ui/Button";
import { closeDialog } from "../ui/dialog";
import { Form } from "../ui/form";
import { LongList } from "../ui/LongList";
import { Loaded } from "../ui/states";
import { withOptions } from "./Typed";

export function DriveBrowser() {
  const [trail, setTrail] = useState<{ id: string; name: string }[]>([]);
  const [ids, setIds] = useState<string[]>([]);
  const query = { folder_id: trail.at(-1)?.id };
  const files = useQuery({
    queryKey: ["drive", "files", query],
    queryFn: () => reply(api.GET("/api/drive/files", { params: { query } })),
    gcTime: 0, // the next account must not see this one's files
  });
  async function add() {
    if (!ids.length) throw new Error("Check at least one file or folder.");
    const job = await reply(api.POST("/api/drive/import", { ...withOptions(), body: { ids } }));
    await announce(job, `Importing ${count(job.total_files, "file")} from Google Drive`);
    closeDialog();
    go(toLibrary());
  }
  return (
    <Form submit={ids.length ? `Import ${count(ids.length, "item")}` : "Import"} onSubmit={add}>
      <div className="card">
        <div className="flex items-center gap-1 border-b p-1">
          <IconButton
            label="Up one folder"
            icon={ArrowLeft}
            disabled={!trail.length}
            onClick={() => setTrail(trail.slice(0, -1))}
          />
          <p className="truncate font-medium">
            {trail.map(({ name }) => name).join(" › ") || "Google Drive"}
          </p>
        </div>
        <div className="h-64 overflow-y-auto px-3">
          <Loaded query={files}>
            {(all) =>
              all.length ? (
                <LongList
                  label="Files in Google Drive"
                  items={all}
                  row={({ id, name, is_folder, supported, size }) => (
                    <li key={id} className="flex h-9 items-center gap-2.5">
                      <input
                        type="checkbox"
                        aria-label={`Import ${name}`}
                        disabled={!supported}
                        checked={ids.includes(id)}
                        onChange={({ target }) =>
                          setIds(target.checked ? [...ids, id] : ids.filter((each) => each !== id))
                        }
                        className="size-4 shrink-0"
                      />
                      {is_folder ? (
                        <Folder aria-hidden />
                      ) : (
                        <FileText aria-hidden className="text-soft" />
                      )}
                      {is_folder ? (
                        <button
                          type="button"
                          className="truncate hover:underline"
                          onClick={() => setTrail([...trail, { id, name }])}
                        >
                          {name}
                        </button>
                      ) : (
                        <>
                          <span className="flex-1 truncate">{name}</span>
                          <span className="caption">
                            {supported ? !!size && fileSize(size) : "Unsupported"}
                          </span>
                        </>
                      )}
                    </li>
                  )}
                />
              ) : (
                <p className="py-8 text-center text-soft">This folder is empty.</p>
              )
            }
          </Loaded>
        </div>
      </div>
    </Form>
  );
}
