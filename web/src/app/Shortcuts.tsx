import { Dialog, openDialog } from "../ui/dialog";

const KEYS: Record<string, [keys: string, effect: string][]> = {
  Anywhere: [
    ["/", "Search"],
    ["a", "Ask"],
    ["t", "Show or hide the tree"],
    ["Esc", "Close the panel that has the focus"],
  ],
  Reading: [
    ["← →", "Turn the page"],
    ["+ - 0", "Zoom in, out, to 100%"],
    ["e", "Edit"],
    ["Ctrl+Z Ctrl+Shift+Z", "Undo and redo, while editing"],
    ["Ctrl+Enter", "Save a correction"],
  ],
  "In the tree": [
    ["↑ ↓ ← →", "Move, close and open"],
    ["Enter", "Go there"],
    ["Space", "Check a source"],
    [".", "Actions"],
    ["F2", "Rename"],
    ["Delete", "Move to the trash"],
    ["Alt+↑ Alt+↓", "Move a section or passage"],
    ["Alt+← Alt+→", "Promote and demote"],
  ],
};

export const showShortcuts = () =>
  openDialog(
    <Dialog title="Keyboard shortcuts">
      <div className="space-y-4 px-5 pt-2 pb-5">
        {Object.entries(KEYS).map(([where, shortcuts]) => (
          <section key={where}>
            <h3 className="caption mb-1 font-medium">{where}</h3>
            <dl>
              {shortcuts.map(([keys, effect]) => (
                <div key={keys} className="flex items-center justify-between gap-4 py-1">
                  <dt>{effect}</dt>
                  <dd className="flex gap-1">
                    {keys.split(" ").map((key) => (
                      <kbd
                        key={key}
                        className="min-w-6 rounded border bg-shelf px-1.5 py-0.5 text-center font-sans text-xs"
                      >
                        {key}
                      </kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>,
  );
