import { Play } from 'lucide-react'
import { useState } from 'react'
import { useAction, useEnvironment } from '../../api'
import { useFire } from '../../sessions/fire'
import { Inputs, readInputs, type Given } from '../../sessions/Inputs'
import { Button, Empty, ErrorNotice, SelectField, Stack, TextareaField } from '../../ui'
import type { Trigger } from '../graph/layout'
import type { Workflow } from '../useWorkflow'
import { Listen } from './Listen'
import styles from './panels.module.css'
import type { Run } from './useRun'

/** Starts a testing session with what a trigger requires. */
export function RunForm({ workflow, onStarted }: { workflow: Workflow; onStarted: Run['setStarted'] }) {
  const { url } = useEnvironment()
  const { slug, graph, unsaved, save } = workflow
  const [chosen, setChosen] = useState('manual')
  const [given, setGiven] = useState<Given>(new Map())
  const [message, setMessage] = useState('')
  const fire = useFire()
  const triggers = graph?.triggers ?? []
  const trigger = triggers.find(({ id }) => id === chosen) ?? triggers[0]
  const start = useAction(
    async ({ id, requires }: Trigger) => {
      const { variables, files } = readInputs(requires, given)
      await save.mutateAsync()
      const { sessionId } = await fire(`${url}/sessions`, { workflow: slug, mode: 'testing', trigger: id, message, variables }, files)
      onStarted({ id: sessionId, trigger: id })
    },
    { inline: true },
  )
  if (!trigger) {
    return (
      <Empty icon={Play} title="Nothing starts this workflow">
        Give one of its states a trigger, such as manual.
      </Empty>
    )
  }
  const choose = (id: string) => {
    setChosen(id)
    setGiven(new Map())
  }
  return (
    <div className={styles.padded}>
      <form
        onSubmit={(event) => {
          event.preventDefault()
          start.mutate(trigger)
        }}
      >
        <Stack>
          {triggers.length > 1 && (
            <SelectField label="Trigger" value={trigger.id} onChange={choose}>
              {triggers.map(({ id }) => (
                <option key={id}>{id}</option>
              ))}
            </SelectField>
          )}
          <Inputs key={trigger.id} inputs={trigger.requires} given={given} onChange={setGiven} />
          <TextareaField required label="First message" value={message} onChange={setMessage} />
          <ErrorNotice error={start.error} />
          <div className={styles.start}>
            <p>A testing session runs the draft. Its tools run for real.</p>
            <Button type="submit" variant="primary" icon={Play} busy={start.isPending}>
              {unsaved.length > 0 ? 'Save and run' : 'Run'}
            </Button>
          </div>
        </Stack>
      </form>
      {trigger.served && (
        <Listen key={trigger.id} workflow={workflow} trigger={trigger} onHeard={(id) => onStarted({ id, trigger: trigger.id })} />
      )}
    </div>
  )
}
