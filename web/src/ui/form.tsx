import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useId } from "react";
import { Button } from "./Button";
import { closeDialog, Dialog, openDialog } from "./dialog";
import { Failure, Spinner } from "./states";

type Labelled = { label: string; hint?: string };

function Field(props: Labelled & { children: (link: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="min-w-0 space-y-1">
      <label htmlFor={id} className="block font-medium">
        {props.label}
      </label>
      {props.children({ id, className: "field", "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && (
        <p id={`${id}-hint`} className="caption">
          {props.hint}
        </p>
      )}
    </div>
  );
}

export const Input = ({ label, hint, ...rest }: Labelled & ComponentProps<"input">) => (
  <Field {...{ label, hint }}>{(link) => <input autoComplete="off" {...link} {...rest} />}</Field>
);

export const TextArea = ({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">) => (
  <Field {...{ label, hint }}>
    {(link) => <textarea rows={5} dir="auto" {...link} {...rest} />}
  </Field>
);

export const Select = ({ label, hint, ...rest }: Labelled & ComponentProps<"select">) => (
  <Field {...{ label, hint }}>{(link) => <select {...link} {...rest} />}</Field>
);

export const CheckBox = ({ label, hint, ...rest }: Labelled & ComponentProps<"input">) => (
  <label className="flex items-start gap-2.5">
    <input type="checkbox" className="mt-0.5 size-4 shrink-0 outline-offset-2" {...rest} />
    <span>
      <span className="block font-medium">{label}</span>
      {hint && <span className="caption block">{hint}</span>}
    </span>
  </label>
);

/** A form's text by field name. A check box that is off gives "". */
export type Values = (name: string) => string;

type FormProps = {
  submit: string;
  onSubmit: (values: Values) => unknown;
  clears?: boolean;
  children: ReactNode;
};

/** Keeps what was typed, and says why, if `onSubmit` fails. */
export function Form({ submit, onSubmit, clears, children }: FormProps) {
  const sending = useMutation({
    mutationFn: async (form: HTMLFormElement) => {
      const data = new FormData(form);
      await onSubmit((name) => String(data.get(name) ?? ""));
      if (clears) form.reset();
    },
  });
  return (
    <form
      className="space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(event.currentTarget);
      }}
    >
      {children}
      <Failure error={sending.error} />
      <div className="flex justify-end">
        <Button look="primary" type="submit" aria-busy={sending.isPending}>
          {sending.isPending && <Spinner />}
          {submit}
        </Button>
      </div>
    </form>
  );
}

/** Asks for `fields` in a dialog, which closes once `onSubmit` has succeeded. */
export function openForm(form: Omit<FormProps, "children"> & { title: string; fields: ReactNode }) {
  async function onSubmit(values: Values) {
    await form.onSubmit(values);
    closeDialog();
  }
  openDialog(
    <Dialog title={form.title}>
      <div className="px-5 pt-3 pb-5">
        <Form submit={form.submit} onSubmit={onSubmit}>
          {form.fields}
        </Form>
      </div>
    </Dialog>,
  );
}
