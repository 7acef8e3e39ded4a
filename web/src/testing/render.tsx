import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { act, render, screen } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { createContext, type ReactNode, use } from "react";
import { expect, onTestFinished, vi } from "vitest";
import { queryClient, statusQuery } from "../api/queries";
import { DialogHost } from "../ui/dialog";
import { loadDrafts } from "../ui/drafts";
import { MenuHost } from "../ui/menu";
import { router } from "../ui/navigation";
import { Toasts } from "../ui/toasts";
import { makeDoc, makeStatus } from "./fixtures";

export type ApiCall = { query: Record<string, string>; body: unknown };
/** Maps "METHOD /path" to a JSON body or a `Response`, or to a function that returns one. */
export type Routes = Record<string, ((call: ApiCall) => unknown) | object>;

/** A failure as the server reports it. */
export const problem = (status: number, detail: string, code?: string) =>
  Response.json({ detail, code }, { status });

/** Answers `fetch` from `routes`. A request that has no route fails the test. */
function mockApi(routes: Routes) {
  const calls: [string, ApiCall][] = [];
  vi.stubGlobal("fetch", async (request: Request) => {
    const { pathname, searchParams } = new URL(request.url);
    const name = `${request.method} ${pathname}`;
    const body = await request.json().catch(() => undefined);
    const call = { query: Object.fromEntries(searchParams), body };
    calls.push([name, call]);
    const route = routes[name];
    const reply = typeof route === "function" ? await route(call) : route;
    return reply instanceof Response ? reply.clone() : Response.json(reply);
  });
  onTestFinished(() => {
    queryClient.clear();
    expect(calls.map(([name]) => name).filter((name) => !routes[name])).toEqual([]);
  });
  return (route: string) => calls.filter(([name]) => name === route).map(([, call]) => call);
}

const Content = createContext<ReactNode>(null);

const Root = () => (
  <>
    {use(Content)}
    <DialogHost />
    <MenuHost />
    <Toasts />
  </>
);

const Providers = ({ children }: { children?: ReactNode }) => (
  <QueryClientProvider client={queryClient}>
    <Content value={children}>
      <RouterProvider router={router} defaultComponent={Root} />
    </Content>
  </QueryClientProvider>
);

type Options = { url?: string; routes?: Routes; readOnly?: boolean };

/** Renders a component with the app's router, query cache, dialogs, menus and toasts. */
export async function renderInApp(ui: ReactNode, { url = "/", routes, readOnly }: Options = {}) {
  const status = makeStatus({ read_only: !!readOnly });
  const callsTo = mockApi({
    "GET /api/status": status,
    "GET /api/folders": [],
    "GET /api/library": { documents: [makeDoc()], total: 1 },
    "GET /api/library/changes": { version: 1, doc_ids: [], folders: [] },
    "GET /api/library/active": { doc_ids: [], folders: {}, limited: false },
    "GET /api/reading-places": [],
    "GET /api/annotations": [],
    "GET /api/documents/d1/reading-place": () => null,
    "PUT /api/documents/d1/reading-place": {},
    ...routes,
  });
  queryClient.setQueryData(statusQuery.queryKey, status);
  loadDrafts(status.user_id);
  // The router follows the history only while it is mounted, so the component is added afterwards.
  const { rerender } = render(<Providers />);
  await act(async () => router.history.replace(url));
  rerender(<Providers>{ui}</Providers>);
  return { user: userEvent.setup(), callsTo };
}

export const button = (name: string | RegExp) => screen.getByRole("button", { name });

export const textsOf = (role: string) =>
  screen.queryAllByRole(role).map((element) => element.textContent);
