import { clsx } from 'clsx'
import { Check, Copy, type LucideIcon } from 'lucide-react'
import { useEffect, useRef, useState, type ComponentProps } from 'react'
import { Link, type LinkProps } from 'react-router'
import styles from './Button.module.css'
import { Spinner } from './Spinner'
import { toast } from './Toasts'

interface Look {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger'
  size?: 'small' | 'medium' | 'large'
  icon?: LucideIcon
}

export type ButtonProps = Look & ComponentProps<'button'> & { busy?: boolean }

/** A busy button ignores clicks, but keeps the focus. */
export function Button({ variant = 'secondary', size, icon: Icon, busy, className, children, onClick, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={clsx(styles.button, styles[variant], size && styles[size], className)}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  )
}

export function IconButton({ label, className, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button variant="ghost" aria-label={label} title={label} className={clsx(styles.square, className)} {...rest} />
}

/** Give it `reloadDocument` for an address outside the app, such as a download. */
export function LinkButton({ variant = 'secondary', size, icon: Icon, className, children, ...rest }: Look & LinkProps) {
  return (
    <Link className={clsx(styles.button, styles[variant], size && styles[size], !children && styles.square, className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  )
}

/** Opens the browser's file picker. */
export function FileButton({
  accept,
  multiple,
  folder,
  onPick,
  ...rest
}: ButtonProps & { accept?: string; multiple?: boolean; folder?: boolean; onPick: (files: File[]) => void }) {
  const input = useRef<HTMLInputElement>(null)
  return (
    <>
      <Button onClick={() => input.current?.click()} {...rest} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        {...(folder && { webkitdirectory: '' })}
        onChange={({ target }) => {
          if (target.files?.length) onPick([...target.files])
          target.value = ''
        }}
      />
    </>
  )
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false)
  useEffect(() => {
    if (!copied) return
    const timer = setTimeout(() => setCopied(false), 1500)
    return () => clearTimeout(timer)
  }, [copied])
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text)
      setCopied(true)
    } catch {
      toast('The browser does not let this page copy. Select the text, and copy it yourself.', { tone: 'danger' })
    }
  }
  return <IconButton size="small" icon={copied ? Check : Copy} label={copied ? 'Copied' : label} onClick={() => void copy()} />
}

/** A URL, key or command to take elsewhere. */
export function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <div className={styles.copyable}>
      <code>{text}</code>
      <CopyButton text={text} label={`Copy ${label}`} />
    </div>
  )
}
