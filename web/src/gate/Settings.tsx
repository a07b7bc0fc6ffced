import { Eye, ShieldCheck } from 'lucide-react'
import { useState } from 'react'
import { api, envRoute, refresh, useEnvironment, type Schemas } from '../api'
import { capitalize, Checkbox, Choices, FormCard, TextField } from '../ui'
import { useMayGate } from './candidates'
import styles from './Gate.module.css'

type Gate = Schemas['Gate']

const modes = [
  { value: 'report', label: 'Report', icon: Eye, about: 'The review informs, and every release goes through.' },
  { value: 'enforce', label: 'Enforce', icon: ShieldCheck, about: 'A release waits until it passes. A restore never does.' },
] as const

const checks = [
  ['validation', 'No workflow has an error.'],
  ['invariants', 'Every path keeps the invariants. When enforced, those of the current version too.'],
  ['cases', 'Every workflow’s cases pass. This calls the model.'],
  ['rehearsal', 'Recent production sessions go as they did. This calls the model.'],
  ['approval', 'It widens nothing, or a second member has approved.'],
] as const

export function Settings({ saved }: { saved: Gate }) {
  const { path } = useEnvironment()
  const mayGate = useMayGate()
  const [edits, setEdits] = useState<Partial<Gate>>()
  const gate = { ...saved, ...edits }
  const set = (more: Partial<Gate>) => setEdits({ ...edits, ...more })
  const asks = (check: string) => gate.checks?.some((other) => other === check) ?? false
  const ask = (check: string, on: boolean) =>
    set({ checks: checks.map(([name]) => name).filter((name) => (name === check ? on : asks(name))) })
  const save = async () => {
    await api.PUT(`${envRoute}/gate`, { params: { path }, body: gate })
    await refresh(`${envRoute}/gate`)
    setEdits((now) => (now === edits ? undefined : now))
  }
  return (
    <FormCard
      title="Settings"
      description={`The gate stands before a publish, a promote, a git push, a change of branch, and a widening through a kit, the terminal or a parent.${mayGate ? '' : ' An administrator can change it.'}`}
      dirty={JSON.stringify(gate) !== JSON.stringify(saved)}
      onSubmit={mayGate ? save : undefined}
    >
      <fieldset className={styles.settings} disabled={!mayGate}>
        <Choices label="Mode" value={gate.mode} onChange={(mode) => set({ mode })} options={modes} />
        <fieldset>
          <legend>Required checks</legend>
          {checks.map(([name, hint]) => (
            <Checkbox key={name} label={capitalize(name)} hint={hint} checked={asks(name)} onChange={(on) => ask(name, on)} />
          ))}
        </fieldset>
        <TextField
          label="Sessions in a rehearsal"
          type="number"
          required
          min={1}
          max={200}
          value={gate.rehearsalSessions || ''}
          onChange={(text) => set({ rehearsalSessions: Number(text) })}
        />
      </fieldset>
    </FormCard>
  )
}
