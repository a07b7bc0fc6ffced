import { CircleAlert, CircleCheck, X } from 'lucide-react'
import { createStore } from './store'
import styles from './Toasts.module.css'

interface Options {
  tone?: 'success' | 'danger'
  action?: { label: string; run: () => unknown }
}

type Toast = Options & { id: number; text: string }

const toasts = createStore<Toast[]>([])
let made = 0

const dismiss = (id: number) => toasts.set(toasts.get().filter((other) => other.id !== id))

export function toast(text: string, options: Options = {}) {
  const id = made++
  // A plain confirmation gives way to the next toast.
  const others = toasts.get().filter((other) => other.text !== text && (other.action || other.tone === 'danger'))
  toasts.set([...others.slice(-2), { id, text, ...options }])
  setTimeout(() => dismiss(id), options.action || options.tone === 'danger' ? 12_000 : 4000)
}

export function Toasts() {
  return (
    <div className={styles.toasts} role="status" aria-label="Notifications">
      {toasts.use().map(({ id, text, tone = 'success', action }) => (
        <div key={id} className={styles.toast} data-tone={tone}>
          {tone === 'danger' ? <CircleAlert /> : <CircleCheck />}
          <span>{text}</span>
          {action && (
            <button
              type="button"
              onClick={() => {
                dismiss(id)
                action.run()
              }}
            >
              {action.label}
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  )
}
