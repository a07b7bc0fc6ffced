import type { LucideIcon } from 'lucide-react'
import { useId } from 'react'
import styles from './Choices.module.css'

interface Props<T> {
  label: string
  value: T
  onChange: (value: T) => void
  options: readonly { value: T; label: string; about: string; icon?: LucideIcon }[]
}

/** One of a few choices, each of which needs a sentence. */
export function Choices<T extends string>({ label, value, onChange, options }: Props<T>) {
  const name = useId()
  return (
    <fieldset className={styles.choices}>
      <legend>{label}</legend>
      {options.map(({ icon: Icon, ...option }) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          <strong>
            {Icon && <Icon />}
            {option.label}
          </strong>
          {option.about}
        </label>
      ))}
    </fieldset>
  )
}
