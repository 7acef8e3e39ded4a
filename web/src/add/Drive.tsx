import { useMutation, useQuery } from "@tanstack/react-query";
import { Cloud, CloudOff } from "lucide-react";
import { api, reply } from "../api/client";
import { Button } from "../ui/Button";
import { Empty, Failure, Loaded, Message } from "../ui/states";
import { DriveBrowser } from "./DriveBrowser";

const POLL_MS = 1_500;

export function Drive() {
  const drive = useQuery({
    queryKey: ["drive"],
    queryFn: () => reply(api.GET("/api/drive")),
    refetchInterval: ({ state }) => (state.data?.state === "signing_in" ? POLL_MS : false),
    staleTime: 0,
  });
  const onSettled = () => drive.refetch();
  const signIn = useMutation({
    mutationFn: () => reply(api.POST("/api/drive/sign-in")),
    onSuccess: ({ url }) => open(url, "_blank", "noopener"),
    onSettled,
  });
  const signOut = useMutation({ mutationFn: () => api.DELETE("/api/drive/sign-in"), onSettled });

  return (
    <Loaded query={drive}>
      {({ state, account, detail }) => {
        if (state === "unconfigured") {
          return (
            <Empty icon={CloudOff} title="Google Drive is not set up">
              <Message text={detail ?? ""} />
            </Empty>
          );
        }
        if (state === "signed_in") {
          return (
            <div className="space-y-2">
              <div className="-mt-2 flex items-center justify-between">
                <p className="caption truncate">Signed in{account && ` as ${account}`}</p>
                <Button look="quiet" onClick={() => signOut.mutate()}>
                  Sign out
                </Button>
              </div>
              <Failure error={signOut.error} />
              <DriveBrowser />
            </div>
          );
        }
        const isWaiting = state === "signing_in" && signIn.data;
        return (
          <Empty
            icon={Cloud}
            title={isWaiting ? "Waiting for Google…" : "Import from Google Drive"}
          >
            <p>{detail ?? "Treeshelf asks only to read your files."}</p>
            {isWaiting ? (
              <a href={signIn.data.url} target="_blank" rel="noreferrer" className="link">
                Open the sign-in page
              </a>
            ) : (
              <Button look="primary" disabled={signIn.isPending} onClick={() => signIn.mutate()}>
                Sign in with Google
              </Button>
            )}
            <Failure error={signIn.error} />
          </Empty>
        );
      }}
    </Loaded>
  );
}
