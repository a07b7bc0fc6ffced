import { useState } from 'react'
import type { Schemas } from '../../api'
import { Checkbox, FormDialog, Notice, SearchInput } from '../../ui'

interface Props {
  names: Schemas['Completions']
  /** Those that the state grants already. */
  granted: string[]
  onAdd: (tool: string) => unknown
  onClose: () => void
}

const mostShown = 100

export function ToolPicker({ names: { tools, about, warnings }, granted, onAdd, onClose }: Props) {
  const [search, setSearch] = useState('')
  const [chosen, setChosen] = useState<string[]>([])
  const found = tools.filter((tool) => `${tool} ${about[tool] ?? ''}`.toLowerCase().includes(search.trim().toLowerCase()))
  const add = () => Promise.resolve(chosen.map(onAdd))
  return (
    <FormDialog title="Choose tools" size="medium" submit="Add" disabled={chosen.length === 0} onSubmit={add} onClose={onClose}>
      <SearchInput label="Search tools" value={search} onChange={setSearch} />
      {warnings.map(({ message }) => (
        <Notice key={message} tone="warning">
          {message}
        </Notice>
      ))}
      {found.slice(0, mostShown).map((tool) => (
        <Checkbox
          key={tool}
          label={tool}
          hint={about[tool]}
          disabled={granted.includes(tool)}
          checked={granted.includes(tool) || chosen.includes(tool)}
          onChange={(on) => setChosen(on ? [...chosen, tool] : chosen.filter((other) => other !== tool))}
        />
      ))}
      {found.length === 0 && <p className="muted">No tool matches.</p>}
      {found.length > mostShown && <p className="muted">There are {found.length - mostShown} more. Search to find them.</p>}
    </FormDialog>
  )
}
