import { ApiError, api } from "../api/client";
import { Form, Input } from "../ui/form";
import icon from "./icon.svg";

const REFUSED = "That token is not valid. Check that it is whole, or ask for a new one.";

/** The page is loaded afresh, so that nothing of one user's library is left for the next. */
export async function signOut() {
  await api.DELETE("/api/session");
  location.assign("/");
}

export function SignIn() {
  return (
    <main className="grid h-dvh place-items-center bg-shelf p-4">
      <div className="card w-full max-w-sm space-y-5 p-6">
        <h1 className="flex items-center gap-3 font-serif text-xl font-semibold">
          <img src={icon} alt="" className="size-8" />
          Sign in to Treeshelf
        </h1>
        <Form
          submit="Sign in"
          onSubmit={async (value) => {
            await api.POST("/api/session", { body: { token: value("token") } }).catch((error) => {
              throw error instanceof ApiError && error.status === 401 ? new Error(REFUSED) : error;
            });
            location.reload();
          }}
        >
          <Input
            label="Token"
            name="token"
            type="password"
            autoComplete="current-password"
            hint="Whoever runs this library makes one with “treeshelf token create”."
            autoFocus
            required
          />
        </Form>
      </div>
    </main>
  );
}
