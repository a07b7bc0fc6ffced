import { CornerDownLeft, Square } from 'lucide-react'
import { useState, type KeyboardEvent } from 'react'
import { api, body, useAccount, useAction, useAll, type Schemas } from '../api'
import { Button, Card, formatNumber, IconButton, Select } from '../ui'
import type { Place } from './place'
import styles from './Sandbox.module.css'
import { plain, Screen } from './Screen'

interface Entry {
  command: string
  result?: Schemas['CommandResult']
  error?: string
}

const mostEntries = 100

function Output({ entry: { command, result, error } }: { entry: Entry }) {
  const notes = result && [`exit ${result.exitCode}`, `${formatNumber(result.durationMs)} ms`, result.truncated && 'the middle is left out']
  return (
    <div className={styles.entry}>
      <strong>{command}</strong>
      <div>{plain(result?.stdout ?? '')}</div>
      <div className={styles.failed}>{error ?? plain(result?.stderr ?? '')}</div>
      <small>{notes ? notes.filter(Boolean).join(' · ') : !error && 'Running…'}</small>
    </div>
  )
}

/** `links` are the agent/environment pairs whose variables a machine can be given too. */
export function Console({ place: { route, path }, current, links = [] }: { place: Place; current?: string; links?: string[] }) {
  const { email } = useAccount().account
  const [link, setLink] = useState('')
  const [typed, setTyped] = useState('')
  const [entries, setEntries] = useState<Entry[]>([])
  const [recalled, setRecalled] = useState(0)
  const machines = useAll(`${route}/machines`, { path }, { poll: 30_000 })
  const mine = (all?: Schemas['Machine'][]) => all?.find((other) => other.actor === email && (other.link ?? '') === link)
  const machine = mine(machines.data)
  const on = (id: string) => ({ path: { ...path, machine: id } })

  const run = useAction(async (command: string) => {
    const before = entries.slice(1 - mostEntries)
    setEntries([...before, { command }])
    try {
      const { id } =
        mine((await machines.refetch()).data) ??
        (await body(api.POST(`${route}/machines`, { params: { path }, body: { link: link || undefined } })))
      const result = await body(api.POST(`${route}/machines/{machine}/exec`, { params: on(id), body: { command } }))
      setEntries([...before, { command, result }])
    } catch (error) {
      setEntries([...before, { command, error: (error as Error).message }])
    }
  })
  const stop = useAction((id: string) => api.DELETE(`${route}/machines/{machine}`, { params: on(id) }), { done: 'Stopped the machine' })
  const recall = (event: KeyboardEvent) => {
    const back = recalled + ({ ArrowUp: 1, ArrowDown: -1 }[event.key] ?? 0)
    if (back === recalled || back < 0 || back > entries.length) return
    event.preventDefault()
    setRecalled(back)
    setTyped(entries[entries.length - back]?.command ?? '')
  }
  const actions = (
    <>
      {links.length > 0 && (
        <Select aria-label="Whose variables" value={link} onChange={setLink}>
          <option value="">The kit’s variables</option>
          {links.map((name) => (
            <option key={name} value={name}>
              As {name}
            </option>
          ))}
        </Select>
      )}
      {machine && (
        <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate(machine.id)}>
          Stop machine
        </Button>
      )}
    </>
  )
  const state = !machine
    ? 'Your first command starts a machine like the one that a session gets.'
    : machine.snapshot === current
      ? 'Your machine stops after 10 idle minutes, and what it wrote is gone then.'
      : 'Your machine is from another snapshot. Stop it to get the current one.'
  return (
    <Card title="Console" description={state} actions={actions} flush>
      <Screen label="Console output">
        {entries.length === 0 && (
          <p className="muted">Each line runs as root, in a shell of its own. Files stay from one line to the next.</p>
        )}
        {entries.map((entry, i) => (
          <Output key={i} entry={entry} />
        ))}
      </Screen>
      <form
        className={styles.prompt}
        onSubmit={(event) => {
          event.preventDefault()
          if (!typed.trim() || entries.some(({ result, error }) => !result && !error)) return
          run.mutate(typed)
          setTyped('')
          setRecalled(0)
        }}
      >
        <input
          aria-label="Command"
          placeholder="Type a command"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={recall}
        />
        <IconButton type="submit" icon={CornerDownLeft} label="Run" />
      </form>
    </Card>
  )
}
