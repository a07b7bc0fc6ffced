import { TextField } from '../ui'

export const toolNamesOf = (text: string) => text.split(/[\s,]+/).filter(Boolean)

/** The tools of a connection that count as only reading, separated by commas. */
export function ReadOnlyTools({ value, onChange }: { value: string; onChange: (text: string) => void }) {
  return (
    <TextField
      label="Tools that only read"
      hint="These need no approval. Any other tool is taken to act, unless it is a GET or its server marks it read-only."
      optional
      mono
      placeholder="find_order, list_orders"
      value={value}
      onChange={onChange}
    />
  )
}
