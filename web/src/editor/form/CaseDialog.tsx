import { Plus, X } from 'lucide-react'
import { useState } from 'react'
import { Button, FormDialog, IconButton, Input, Select, slugify, TextField } from '../../ui'
import { fileKinds } from '../files'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import { blockEntry, type Value } from '../yaml/render'
import { freeSlug } from '../yaml/states'
import styles from './form.module.css'

interface Kind {
  label: string
  takes?: 'text' | 'state' | 'tool'
  step: (value: string) => Value
}

const kinds = {
  send: { label: 'Someone writes', takes: 'text', step: (send) => ({ send }) },
  decide: { label: 'A person sends it to', takes: 'state', step: (to) => ({ decide: { to } }) },
  parked: { label: 'It waits in', takes: 'state', step: (state) => ({ parked: { state } }) },
  reached: { label: 'It has moved to', takes: 'state', step: (reachedState) => ({ reachedState }) },
  called: { label: 'It has called', takes: 'tool', step: (name) => ({ calledTool: { name } }) },
  notCalled: { label: 'It has not called', takes: 'tool', step: (name) => ({ notCalledTool: { name } }) },
  reply: { label: 'Its answer includes', takes: 'text', step: (includes) => ({ reply: { includes } }) },
  succeeded: { label: 'It has finished', step: () => ({ succeeded: true }) },
} satisfies Record<string, Kind>

interface Step {
  kind: keyof typeof kinds
  value: string
}

/** Writes a case with the most common steps. The file is unsaved at first, as any edit is. */
export function CaseDialog({ workflow, onGo, onClose }: { workflow: Workflow; onGo: (place: Place) => void; onClose: () => void }) {
  const { folder, files, buffers, graph, completions } = workflow
  const [title, setTitle] = useState('')
  const [steps, setSteps] = useState<Step[]>([
    { kind: 'send', value: '' },
    { kind: 'succeeded', value: '' },
  ])
  const taken = files.map((name) => name.replace(/^tests\/|\.test\.ya?ml$/g, ''))
  const name = fileKinds.case.nameFor(freeSlug(taken, slugify(title) || 'case'))
  const options = { state: graph?.states.map(({ slug }) => slug) ?? [], tool: completions?.tools ?? [] }

  const create = () => {
    const { id = 'manual' } = graph?.triggers.find((each) => each.id === 'manual') ?? graph?.triggers[0] ?? {}
    const keys = {
      title: title.trim(),
      description: title.trim(),
      ...(id !== 'manual' && { trigger: { id } }),
      steps: steps.map(({ kind, value }) => kinds[kind].step(value.trim())),
    }
    const entries = Object.entries(keys).map(([key, value]) => `${blockEntry(key, value, '')}\n`)
    buffers.edit(folder + name, entries.join(''))
    onGo({ name })
    return Promise.resolve()
  }
  return (
    <FormDialog
      title="New case"
      description="A case is a conversation with the workflow, and what should be true along the way."
      size="medium"
      submit="Create"
      onSubmit={create}
      onClose={onClose}
    >
      <TextField required label="Title" maxLength={60} hint={title && `It is saved as ${name}.`} value={title} onChange={setTitle} />
      {steps.map((step, i) => {
        const { label, takes }: Kind = kinds[step.kind]
        const value = {
          'aria-label': label,
          required: true,
          value: step.value,
          onChange: (text: string) => setSteps(steps.with(i, { ...step, value: text })),
        }
        return (
          <div key={i} className={styles.step} role="group" aria-label={`Step ${i + 1}`}>
            <Select
              aria-label="Kind of step"
              disabled={i === 0}
              value={step.kind}
              onChange={(kind) => setSteps(steps.with(i, { kind: kind as Step['kind'], value: '' }))}
            >
              {Object.entries(kinds).map(([kind, each]) => (
                <option key={kind} value={kind}>
                  {each.label}
                </option>
              ))}
            </Select>
            {takes === undefined ? (
              <span />
            ) : takes === 'text' ? (
              <Input {...value} />
            ) : (
              <Select mono {...value}>
                <option value="" />
                {options[takes].map((option) => (
                  <option key={option}>{option}</option>
                ))}
              </Select>
            )}
            <IconButton
              size="small"
              icon={X}
              label={`Remove step ${i + 1}`}
              disabled={i === 0}
              onClick={() => setSteps(steps.toSpliced(i, 1))}
            />
          </div>
        )
      })}
      <div>
        <Button size="small" icon={Plus} onClick={() => setSteps([...steps, { kind: 'reply', value: '' }])}>
          Add a step
        </Button>
      </div>
    </FormDialog>
  )
}
