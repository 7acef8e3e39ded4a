import { screen } from "@testing-library/react";
import { expect, test } from "vitest";
import { button, type Routes, renderInApp, textsOf } from "../testing/render";
import { getUrlState } from "../ui/navigation";
import { AskPanel } from "./AskPanel";

const CHAT = "POST /api/chat";
const RESULT = {
  answer: "Oak [1], see [7].",
  citations: [
    { doc_id: "d1", chunk_id: "p1", page_num: 3, path: ["Canals"], excerpt: "oak", locations: [] },
  ],
  evidence_strength: "strong",
  actions_taken: [],
  follow_up_queries: ["How long do they last?"],
};

const eventStream = (...events: object[]) =>
  new Response(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));

const renderPanel = (url: string, routes: Routes = {}) =>
  renderInApp(<AskPanel />, {
    url,
    routes: {
      "GET /api/conversations": [],
      "GET /api/conversations/c1": { turns: [{ question: "Of what?", result: RESULT }] },
      [CHAT]: () => eventStream({ type: "answer", conversation_id: "c1" }),
      ...routes,
    },
  });

test("Enter sends the question, and its conversation is opened", async () => {
  const { user, callsTo } = await renderPanel("/");
  await user.type(screen.getByLabelText("Your question"), "Of{Shift>}{Enter}{/Shift}what?{Enter}");
  await screen.findByText("Strong evidence");
  expect(callsTo(CHAT).map(({ body }) => body)).toEqual([{ message: "Of\nwhat?" }]);
  expect(getUrlState()).toEqual({ chat: "c1" });
  expect(localStorage.length).toBe(0);
});

test("only a marker that has a citation becomes a link", async () => {
  await renderPanel("/?chat=c1");
  const links = await screen.findAllByRole("link", { name: /^Citation/ });
  expect(links.map((link) => link.getAttribute("href"))).toEqual([
    "/?doc=d1&page=3&at=p1&quote=oak&chat=c1",
  ]);
});

test("a follow-up continues the conversation", async () => {
  const { user, callsTo } = await renderPanel("/?chat=c1");
  await user.click(await screen.findByRole("button", { name: "How long do they last?" }));
  expect(callsTo(CHAT)[0]?.body).toEqual({
    message: "How long do they last?",
    conversation_id: "c1",
  });
});

test("an answer that breaks off keeps its steps, and can be asked again", async () => {
  const { user, callsTo } = await renderPanel("/", {
    [CHAT]: () => eventStream({ type: "step", text: "Searched for gates" }),
  });
  await user.type(screen.getByLabelText("Your question"), "Of what?{Enter}");
  await screen.findByText("The answer broke off before its end.");
  expect(textsOf("listitem")).toEqual(["Searched for gates"]);
  await user.click(button("Ask again"));
  expect(callsTo(CHAT)).toHaveLength(2);
});

async function renderAnswer(result: object) {
  const turns = [{ question: "Of what?", result: { ...RESULT, ...result } }];
  await renderPanel("/?chat=c1", { "GET /api/conversations/c1": { turns } });
  return (await screen.findByRole("article")).querySelector(".answer") as HTMLElement;
}

test("Markdown is rendered, and a marker in code or after a backslash is no link", async () => {
  const answer = await renderAnswer({
    answer:
      "3. `a[1]` \\[1\\] x<sup>n</sup> $5 or $6\n\n```\nb[1]\n```\n\n| A |\n|-|\n| *oak* [1] |",
  });
  const texts = (selector: string) =>
    [...answer.querySelectorAll(selector)].map((element) => element.textContent);
  expect(texts("ol[start='3'] li")).toEqual(["a[1] [1] xn $5 or $6"]);
  expect(texts("code, sup, pre, td em, a")).toEqual(["a[1]", "n", "b[1]", "oak", "1"]);
});

test("an answer can hold no HTML, picture or unsafe link", async () => {
  const answer = await renderAnswer({
    answer: `<script>a()</script> <em onclick="a()">b</em> ![chart](https://example.org/c.png)
[d](javascript:a()) [e](/api/export) [f](https://example.org/f)`,
  });
  expect(answer.querySelectorAll("script, em, img")).toHaveLength(0);
  expect([...answer.querySelectorAll("a")].map((a) => a.href)).toEqual(["https://example.org/f"]);
  expect(answer.textContent).toContain("f (example.org)");
});

test("a weak answer says that it is unsure", async () => {
  await renderAnswer({ evidence_strength: "weak" });
  screen.getByText("Unsure answer");
});

test("the open document can be asked alone", async () => {
  const documents = [{ id: "d1", title: "Canals" }];
  const { user, callsTo } = await renderPanel("/?doc=d1", {
    "GET /api/library": { documents },
  });
  const option = await screen.findByRole("option", { name: "This document: Canals" });
  await user.selectOptions(screen.getByLabelText("Ask about"), option);
  await user.type(screen.getByLabelText("Your question"), "Of what?{Enter}");
  expect(callsTo(CHAT)[0]?.body).toEqual({ message: "Of what?", doc_ids: ["d1"] });
});
