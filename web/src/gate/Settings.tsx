import { Eye, ShieldCheck } from 'lucide-react'
import { useState } from 'react'
import { api, envRoute, refresh, useEnvironment, type Schemas } from '../api'
import { capitalize, Checkbox, Choices, FormCard, TextField } from '../ui'
import { useMayGate } from './candidates'
import styles from './Gate.module.css'

type Gate = Schemas['Gate']

const modes = [
  { value: 'report', label: 'Report', icon: Eye, about: 'You see the results of the checks, but they never stop a release.' },
  {
    value: 'enforce',
    label: 'Enforce',
    icon: ShieldCheck,
    about: 'A release waits until its checks pass. Restoring an earlier version never waits.',
  },
] as const

const checks = [
  ['validation', 'No workflow has an error.'],
  ['invariants', 'No path breaks an invariant. An enforced gate also checks the current version’s invariants.'],
  ['cases', 'Every workflow’s cases pass. This calls the model.'],
  ['rehearsal', 'Recent production sessions are replayed, and must go the same way. This calls the model.'],
  ['approval', 'If the release lets the agent do more, a second member must approve it.'],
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
      description={`The gate checks each publish, promote, git push and change of branch. It also checks new permissions that come from a kit, the terminal or a parent.${mayGate ? '' : ' An administrator can change it.'}`}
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
