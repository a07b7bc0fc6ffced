import { SlidersHorizontal } from 'lucide-react'
import { useEffect, useEffectEvent, useState } from 'react'
import { envRoute, useEnvironment, useGet } from '../api'
import { Button, Row, SearchInput, Select, SelectField, shortCommit, Stack, TextField } from '../ui'
import { filterLabels, type Filter, type FilterName } from './filter'
import styles from './SessionList.module.css'
import { outcomes, statuses } from './Status'

const pauseInTyping = 300
const rarer: FilterName[] = ['from', 'to', 'commit', 'trigger', 'tenant', 'code']

/** The props of a text field whose filter changes once the typing pauses. */
function useTyped(filter: Filter, name: FilterName) {
  const [typed, setTyped] = useState<string>()
  const applied = filter.valueOf(name)
  if (typed === applied) setTyped(undefined)
  const apply = useEffectEvent((text: string) => filter.set({ [name]: text }))
  useEffect(() => {
    if (typed === undefined) return
    const timer = setTimeout(() => apply(typed), pauseInTyping)
    return () => clearTimeout(timer)
  }, [typed])
  return { value: typed ?? applied, onChange: setTyped }
}

function TypedField({ filter, name, type }: { filter: Filter; name: FilterName; type?: 'date' }) {
  return <TextField label={filterLabels[name]} type={type} {...useTyped(filter, name)} />
}

function VersionField({ filter }: { filter: Filter }) {
  const { path } = useEnvironment()
  const versions = useGet(`${envRoute}/versions`, { path }).data?.items ?? []
  const chosen = filter.valueOf('commit')
  return (
    <SelectField label={filterLabels.commit} value={chosen} onChange={(commit) => filter.set({ commit })}>
      <option value="">All versions</option>
      {versions.map(({ number, commit }) => (
        <option key={number} value={commit}>
          Version {number} · {shortCommit(commit)}
        </option>
      ))}
      {chosen && !versions.some(({ commit }) => commit === chosen) && <option value={chosen}>{shortCommit(chosen)}</option>}
    </SelectField>
  )
}

/** One control sets the status or the outcome, since the server refuses a pair that contradicts itself. */
function StatusSelect({ filter }: { filter: Filter }) {
  return (
    <Select
      aria-label="Status"
      value={filter.valueOf('outcome') || filter.valueOf('status')}
      onChange={(value) => filter.set(value in statuses ? { status: value, outcome: '' } : { status: '', outcome: value })}
    >
      <option value="">Any status</option>
      <optgroup label="Open">
        {Object.entries(statuses).map(([status, [, name]]) => (
          <option key={status} value={status}>
            {name}
          </option>
        ))}
      </optgroup>
      <optgroup label="Outcome">
        {Object.entries(outcomes).map(([outcome, [, name]]) => (
          <option key={outcome} value={outcome}>
            {name}
          </option>
        ))}
      </optgroup>
    </Select>
  )
}

export function Filters({ filter, workflows }: { filter: Filter; workflows: string[] }) {
  const hidden = filter.active.filter((name) => rarer.includes(name)).length
  const [open, setOpen] = useState(hidden > 0)
  const search = useTyped(filter, 'q')
  const chosen = (name: FilterName) => ({ value: filter.valueOf(name), onChange: (value: string) => filter.set({ [name]: value }) })
  return (
    <Stack gap={3} role="search" aria-label="Sessions">
      <Row wrap>
        <SearchInput label="Search sessions" placeholder="Search for words or ids" className={styles.search} {...search} />
        <Select aria-label="Workflow" {...chosen('workflow')}>
          <option value="">All workflows</option>
          {workflows.map((slug) => (
            <option key={slug}>{slug}</option>
          ))}
        </Select>
        <Select aria-label="Mode" {...chosen('mode')}>
          <option value="">All modes</option>
          <option value="production">Production</option>
          <option value="testing">Testing</option>
        </Select>
        <StatusSelect filter={filter} />
        <Select aria-label="Flag" {...chosen('flagged')}>
          <option value="">Flagged or not</option>
          <option value="true">{filterLabels.flagged}</option>
        </Select>
        <Button icon={SlidersHorizontal} aria-expanded={open} onClick={() => setOpen(!open)}>
          More filters{hidden > 0 && ` (${hidden})`}
        </Button>
      </Row>
      {open && (
        <div className={styles.more}>
          <TypedField filter={filter} name="from" type="date" />
          <TypedField filter={filter} name="to" type="date" />
          <VersionField filter={filter} />
          <TypedField filter={filter} name="trigger" />
          <TypedField filter={filter} name="tenant" />
          <TypedField filter={filter} name="code" />
        </div>
      )}
    </Stack>
  )
}
