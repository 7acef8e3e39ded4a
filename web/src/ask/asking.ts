/** The turn that is being answered. It goes on while the panel is closed. */
import { queryOptions } from "@tanstack/react-query";
import { cache } from "../api/cache";
import { api, reply } from "../api/client";
import type { Schema } from "../api/types";
import { go, place } from "../app/navigation";
import { createStore } from "../ui/store";
import { events } from "./events";

type ChatEvent = Schema<"StepEvent" | "TextEvent" | "AnswerEvent" | "ErrorEvent">;

export type LiveTurn = {
  chat?: string;
  question: string;
  steps: string[];
  text: string;
  error?: Error;
  stop: () => void;
};

export const liveTurn = createStore<LiveTurn | null>(null);

export const conversationsQuery = queryOptions({
  queryKey: ["conversations"],
  queryFn: () => reply(api.GET("/api/conversations")),
  staleTime: 0,
});

export const conversationQuery = (conversation_id: string) =>
  queryOptions({
    queryKey: ["conversation", conversation_id],
    queryFn: () =>
      reply(
        api.GET("/api/conversations/{conversation_id}", { params: { path: { conversation_id } } }),
      ),
  });

async function answer(turn: LiveTurn, signal: AbortSignal) {
  const body = { message: turn.question, conversation_id: turn.chat };
  const { data } = await api.POST("/api/chat", { body, signal, parseAs: "stream" });
  let { steps, text } = turn;
  for await (const event of events<ChatEvent>(data as ReadableStream)) {
    if (event.type === "answer") return event.conversation_id;
    if (event.type === "error") throw new Error(event.detail);
    if (event.type === "step") steps = [...steps, event.text];
    else text += event.text;
    liveTurn.set({ ...turn, steps, text });
  }
  throw new Error("The answer broke off before its end.");
}

export async function ask(question: string) {
  liveTurn.get()?.stop();
  const stopping = new AbortController();
  function stop() {
    stopping.abort();
    liveTurn.set(null);
  }
  const turn: LiveTurn = { chat: place.get().chat, question, steps: [], text: "", stop };
  liveTurn.set(turn);
  try {
    const chat = await answer(turn, stopping.signal);
    await cache.fetchQuery({ ...conversationQuery(chat), staleTime: 0 });
    if (stopping.signal.aborted) return;
    if (place.get().chat === turn.chat) go({ chat }, { replace: true });
    liveTurn.set(null);
  } catch (error) {
    if (!stopping.signal.aborted)
      liveTurn.update((now) => now && { ...now, error: error as Error });
  }
}
