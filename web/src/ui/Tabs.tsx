import { useId, type KeyboardEvent, type ReactNode } from 'react'
import { NavLink } from 'react-router'
import styles from './Tabs.module.css'

/** The sections of a page, each at an address of its own. */
export function LinkTabs({ label, tabs }: { label: string; tabs: ({ to: string; label: ReactNode; end?: boolean } | false)[] }) {
  return (
    <nav className={styles.tabs} aria-label={label}>
      {tabs.map(
        (tab) =>
          tab && (
            <NavLink key={tab.to} to={tab.to} end={tab.end}>
              {tab.label}
            </NavLink>
          ),
      )}
    </nav>
  )
}

interface Choices<T> {
  label: string
  value: T
  onChange: (value: T) => void
  options: readonly { value: T; label: ReactNode }[]
}

/** Views of one panel, which the caller renders. */
export function Tabs<T extends string>({ label, value, onChange, options }: Choices<T>) {
  const step = (event: KeyboardEvent<HTMLElement>) => {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key]
    const tabs = [...(event.currentTarget.parentElement?.children ?? [])] as HTMLElement[]
    const next = by && tabs.at((tabs.indexOf(event.currentTarget) + by) % tabs.length)
    if (!next) return
    next.focus()
    next.click()
  }
  return (
    <div className={styles.tabs} role="tablist" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          role="tab"
          aria-selected={option.value === value}
          tabIndex={option.value === value ? 0 : -1}
          onClick={() => onChange(option.value)}
          onKeyDown={step}
        >
          {option.label}
        </button>
      ))}
    </div>
  )
}

/** One of a few short choices. */
export function Segmented<T extends string>({ label, value, onChange, options }: Choices<T>) {
  const name = useId()
  return (
    <div className={styles.segmented} role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  )
}
