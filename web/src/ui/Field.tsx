import { clsx } from 'clsx'
import { ChevronDown, Search } from 'lucide-react'
import { useId, type ComponentProps, type ReactNode } from 'react'
import styles from './Field.module.css'

type Control<Tag extends 'input' | 'textarea' | 'select', Value = string> = Omit<ComponentProps<Tag>, 'onChange'> & {
  onChange?: (value: Value) => void
  mono?: boolean
}

interface Labelled {
  label: string
  hint?: ReactNode
  error?: string
  optional?: boolean
}

export function Input({ onChange, mono, className, ...rest }: Control<'input'>) {
  return (
    <input
      autoComplete="off"
      spellCheck={false}
      className={clsx(styles.control, mono && styles.mono, className)}
      onChange={(event) => onChange?.(event.target.value)}
      {...rest}
    />
  )
}

export function Textarea({ onChange, mono, className, ...rest }: Control<'textarea'>) {
  return (
    <textarea
      rows={3}
      spellCheck={!mono}
      className={clsx(styles.control, mono && styles.mono, className)}
      onChange={(event) => onChange?.(event.target.value)}
      {...rest}
    />
  )
}

export function Select({ onChange, mono, className, ...rest }: Control<'select'>) {
  return (
    <span className={clsx(styles.select, className)}>
      <select className={clsx(styles.control, mono && styles.mono)} onChange={(event) => onChange?.(event.target.value)} {...rest} />
      <ChevronDown />
    </span>
  )
}

export function SearchInput({ label, className, ...rest }: Control<'input'> & { label: string }) {
  return (
    <span className={clsx(styles.search, className)}>
      <Search />
      <Input type="search" aria-label={label} placeholder={label} {...rest} />
    </span>
  )
}

interface Wiring {
  id: string
  'aria-describedby'?: string
  'aria-invalid'?: true
}

/** A label and a hint around any control, which takes the props that it is handed. */
export function Field({ label, hint, error, optional, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId()
  const note = error ?? hint
  return (
    <div className={styles.field}>
      <div className={styles.label}>
        <label htmlFor={id}>{label}</label>
        {optional && <span>Optional</span>}
      </div>
      {children({ id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': error ? true : undefined })}
      {note && (
        <p id={`${id}-note`} className={error ? styles.error : styles.hint}>
          {note}
        </p>
      )}
    </div>
  )
}

export function TextField({ label, hint, error, optional, ...rest }: Labelled & Control<'input'>) {
  return <Field {...{ label, hint, error, optional }}>{(wiring) => <Input {...wiring} {...rest} />}</Field>
}

export function TextareaField({ label, hint, error, optional, ...rest }: Labelled & Control<'textarea'>) {
  return <Field {...{ label, hint, error, optional }}>{(wiring) => <Textarea {...wiring} {...rest} />}</Field>
}

export function SelectField({ label, hint, error, optional, ...rest }: Labelled & Control<'select'>) {
  return <Field {...{ label, hint, error, optional }}>{(wiring) => <Select {...wiring} {...rest} />}</Field>
}

export function Checkbox({ label, hint, onChange, ...rest }: Pick<Labelled, 'label' | 'hint'> & Control<'input', boolean>) {
  const id = useId()
  return (
    <div className={styles.checkbox}>
      <input
        type="checkbox"
        id={id}
        aria-describedby={hint ? `${id}-note` : undefined}
        onChange={(event) => onChange?.(event.target.checked)}
        {...rest}
      />
      <label htmlFor={id}>{label}</label>
      {hint && (
        <p id={`${id}-note`} className={styles.hint}>
          {hint}
        </p>
      )}
    </div>
  )
}

export function NewPasswordField(props: { label: string; value: string; onChange: (value: string) => void }) {
  return <TextField {...props} hint="At least 8 characters." type="password" autoComplete="new-password" required minLength={8} />
}
