import { useId, useState } from 'react'
import { Columns, FormDialog, SelectField, TextField } from '../../ui'
import { invariantsFile } from '../files'
import type { Workflow } from '../useWorkflow'
import { append } from '../yaml/edit'
import type { Value } from '../yaml/render'

const kinds = {
  onlyAfter: 'Only after a person approves',
  asked: 'Only if a person approves each call',
  onlyIn: 'Only in one state',
  require: 'Only if a condition holds',
  limit: 'Only up to a limit',
  never: 'Never',
}

/** Adds a rule to invariants.yaml. */
export function InvariantDialog({ workflow, onClose }: { workflow: Workflow; onClose: () => void }) {
  const states = workflow.graph?.states ?? []
  const suggestions = useId()
  const [kind, setKind] = useState<keyof typeof kinds>('onlyAfter')
  const [typed, setTyped] = useState({ tool: '', state: '', condition: '', when: '', max: '', sum: '', by: '', per: 'day' })
  const bind = (key: keyof typeof typed) => ({ value: typed[key], onChange: (text: string) => setTyped({ ...typed, [key]: text }) })
  const choices = states
    .filter(({ transitions }) => kind === 'onlyIn' || transitions.some(({ type }) => type === 'approve'))
    .map(({ slug }) => slug)
  const state = choices.find((slug) => slug === typed.state) ?? choices[0] ?? ''
  const needsState = kind === 'onlyAfter' || kind === 'onlyIn'

  const add = () => {
    const [when, sum, by] = [typed.when.trim(), typed.sum.trim(), typed.by.trim()]
    const terms: Record<typeof kind, Value> = {
      onlyAfter: { state, edge: 'approve' },
      asked: true,
      onlyIn: [state],
      require: typed.condition.trim(),
      limit: { ...(sum && { sum }), max: Number(typed.max), per: typed.per, ...(by && { by }) },
      never: true,
    }
    return workflow.changeFiles([invariantsFile], (text) =>
      append(text, { tool: typed.tool.trim(), ...(when && { when }), [kind]: terms[kind] }),
    )
  }
  return (
    <FormDialog
      title="New invariant"
      description="An invariant holds however the workflow is edited. It is proved before a release, and enforced on every call."
      submit="Add"
      disabled={needsState && !state}
      onSubmit={add}
      onClose={onClose}
    >
      <TextField mono required label="Tool" hint="A name, or a pattern such as bank__*." list={suggestions} {...bind('tool')} />
      <datalist id={suggestions}>
        {workflow.completions?.tools.map((tool) => (
          <option key={tool} value={tool} />
        ))}
      </datalist>
      <TextField
        mono
        optional
        label="For calls in which"
        hint="Without this, it holds for every call."
        placeholder="args.amount > 100"
        {...bind('when')}
      />
      <SelectField label="May be called" value={kind} onChange={(chosen) => setKind(chosen as typeof kind)}>
        {Object.entries(kinds).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </SelectField>
      {needsState && (
        <SelectField
          label="State"
          error={state ? undefined : 'First add a human state that has a choice of the kind Approve.'}
          {...bind('state')}
          value={state}
        >
          {choices.map((slug) => (
            <option key={slug}>{slug}</option>
          ))}
        </SelectField>
      )}
      {kind === 'require' && <TextField mono required label="Condition" placeholder="args.amount <= 100" {...bind('condition')} />}
      {kind === 'limit' && (
        <>
          <TextField mono optional label="Add up" hint="Without this, it counts the calls." placeholder="args.amount" {...bind('sum')} />
          <Columns>
            <TextField required label="At most" type="number" min={0} step="any" {...bind('max')} />
            <SelectField label="For each" {...bind('per')}>
              <option value="session">Session</option>
              <option value="day">Day</option>
              <option value="month">Month</option>
            </SelectField>
          </Columns>
          <TextField mono optional label="Count apart by" hint="Each value has a limit of its own." placeholder="args.to" {...bind('by')} />
        </>
      )}
    </FormDialog>
  )
}
