import { openAdd } from "../add/AddDialog";
import { WAYS } from "../add/ways";

export function Welcome() {
  return (
    <div className="space-y-5 py-4">
      <div className="space-y-1.5">
        <h2 className="font-serif text-xl font-semibold">Start with a folder of books</h2>
        <p className="max-w-prose text-soft">
          Drop files or a whole folder anywhere on this page. Each document becomes a tree of
          sections and passages that you can read, correct, search and ask about. Your files are
          never changed.
        </p>
      </div>
      <ul className="grid gap-2 @xl:grid-cols-2">
        {WAYS.map(({ name, invitation, icon: Icon }) => (
          <li key={name} className="first:col-span-full">
            <button
              type="button"
              onClick={() => openAdd(name)}
              className="card flex w-full items-center gap-3 px-4 py-3.5 font-medium hover:bg-shelf"
            >
              <Icon aria-hidden className="text-accent" />
              {invitation}
            </button>
          </li>
        ))}
      </ul>
      <p className="text-soft">
        To have a folder watched for changes, start the server with{" "}
        <code className="whitespace-nowrap text-ink">treeshelf serve ~/Books</code>
      </p>
    </div>
  );
}
