import { useQuery } from "@tanstack/react-query";
import { MessageSquareText, Trash } from "lucide-react";
import { api } from "../api/client";
import { Link } from "../app/Link";
import { ago } from "../text/format";
import { IconButton } from "../ui/Button";
import { openForm } from "../ui/form";
import { LongList } from "../ui/LongList";
import { Empty, Failure } from "../ui/states";
import { conversationsQuery } from "./asking";

/** What the panel shows before a question: what it does, and the saved conversations. */
export function Conversations() {
  const { data: saved, error, refetch } = useQuery(conversationsQuery);
  const remove = (conversation_id: string, title: string) =>
    openForm({
      title: "Delete this conversation?",
      submit: "Delete",
      fields: <p className="wrap-anywhere">{title}</p>,
      async onSubmit() {
        await api.DELETE("/api/conversations/{conversation_id}", {
          params: { path: { conversation_id } },
        });
        await refetch();
      },
    });
  return (
    <div>
      <Empty icon={MessageSquareText} title="Ask your library">
        Answers come from your documents, and each citation opens the words that it rests on.
      </Empty>
      <Failure error={error} />
      {!!saved?.length && (
        <>
          <h3 className="caption font-medium">Earlier conversations</h3>
          <LongList
            label="Earlier conversations"
            items={saved}
            row={({ id, title, updated_at }) => (
              <li key={id} className="flex items-center gap-2">
                <Link to={() => ({ chat: id })} className="min-w-0 flex-1 py-2 hover:text-accent">
                  <span className="block truncate">{title}</span>
                  <span className="caption block">{ago(updated_at)}</span>
                </Link>
                <IconButton
                  label={`Delete ${title}`}
                  icon={Trash}
                  onClick={() => remove(id, title)}
                />
              </li>
            )}
          />
        </>
      )}
    </div>
  );
}
