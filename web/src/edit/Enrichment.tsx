import { useQuery } from "@tanstack/react-query";
import { refreshDocument, refreshLibrary } from "../api/cache";
import { api, reply } from "../api/client";
import { modelsQuery } from "../api/queries";
import { type Doc, hasPageImages, type Schema } from "../api/types";
import { mayWrite } from "../app/access";
import { count } from "../text/format";
import { Button } from "../ui/Button";
import { openForm } from "../ui/form";
import { attempt, toast } from "../ui/toasts";

type Task = Schema<"Estimate">["task"];

const TITLES: Record<Task, string> = {
  tree: "Propose a section tree",
  summaries: "Write summaries and keywords",
  ocr: "Read the pages with a vision model",
};
const ROUTE = "/api/documents/{doc_id}/enrichment/{task}";

async function offer(doc_id: string, task: Task) {
  const params = { path: { doc_id, task } };
  const estimate = await reply(api.GET(ROUTE, { params }));
  openForm({
    title: TITLES[task],
    submit: "Start",
    fields: (
      <p>
        This sends the document to {estimate.model} in {count(estimate.calls, "call")}: about{" "}
        {count(estimate.input_tokens, "token")} in and {estimate.output_tokens.toLocaleString()}{" "}
        out.
      </p>
    ),
    async onSubmit() {
      const { description, problems } = await reply(api.POST(ROUTE, { params }));
      toast([description, ...problems].join(" "), { failed: problems.length > 0 });
      await Promise.all([refreshDocument(doc_id), refreshLibrary()]);
    },
  });
}

/** What a configured model can do for a document. Each shows its cost before it starts. */
export function Enrichment({ doc }: { doc: Doc }) {
  const models = useQuery(modelsQuery).data;
  const tasks: Task[] = models?.language_model ? ["tree", "summaries"] : [];
  if (models?.vision_model && hasPageImages(doc)) tasks.push("ocr");
  if (!tasks.length || !mayWrite()) return null;
  return (
    <section>
      <h2 className="mb-2 font-semibold">Improve with a model</h2>
      <div className="flex flex-wrap gap-2">
        {tasks.map((task) => (
          <Button key={task} onClick={() => attempt(() => offer(doc.id, task))}>
            {TITLES[task]}…
          </Button>
        ))}
      </div>
    </section>
  );
}
