import { CopyButton, formatNumber } from '../ui'
import styles from './Transcript.module.css'

const longest = 20_000

export const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2))

/** Text or JSON of any length, in a box that scrolls. */
export function Value({ label, value }: { label: string; value: unknown }) {
  const text = textOf(value)
  return (
    <div className={styles.value}>
      <div>
        <span className="truncate">{label}</span>
        <CopyButton text={text} label={`Copy ${label}`} />
      </div>
      <pre role="group" aria-label={label} tabIndex={0}>
        {text.slice(0, longest)}
        {text.length > longest && `\n… and ${formatNumber(text.length - longest)} more characters. Copy it to have them all.`}
      </pre>
    </div>
  )
}

/** A short value as it is, and any other in a box. */
export function ShortValue({ label, value }: { label: string; value: unknown }) {
  const text = textOf(value)
  return text.length > 200 || text.includes('\n') ? <Value label={label} value={value} /> : text
}
