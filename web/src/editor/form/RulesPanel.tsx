import { Plus } from 'lucide-react'
import { useState } from 'react'
import { Button, Row } from '../../ui'
import { invariantsFile, specFile } from '../files'
import type { Graph } from '../graph/layout'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import { at } from '../yaml/data'
import { dataOf } from '../yaml/source'
import { setAt } from '../yaml/states'
import { FactDialog } from './FactDialog'
import { Denials, Tools } from './Grants'
import { InvariantDialog } from './InvariantDialog'
import { Facts, Part, ToolRules } from './Rules'
import styles from './rules.module.css'

export const hasRules = (graph?: Graph) => Boolean(graph?.facts ?? graph?.toolRules ?? graph?.invariants)

/** What holds in the whole workflow. */
export function RulesPanel({ workflow, onGo }: { workflow: Workflow; onGo: (place: Place) => void }) {
  const { facts, toolRules, invariants } = workflow.graph ?? {}
  const [adding, setAdding] = useState<'fact' | 'invariant'>()
  const [editedFact, setEditedFact] = useState<string>()
  const data = dataOf(workflow.text ?? '')
  // The graph outlasts a text that cannot be read, which the form cannot change.
  const editable = workflow.editable && data !== undefined
  const hasDefaults = !at(data, 'tools', 'allow_always')
  const factActions = (name: string) => (
    <Row gap={1}>
      <Button size="small" aria-label={`Edit ${name}`} onClick={() => setEditedFact(name)}>
        Edit
      </Button>
      <Button size="small" variant="ghost" aria-label={`Remove ${name}`} onClick={() => workflow.change(setAt(['facts', name]))}>
        Remove
      </Button>
    </Row>
  )
  return (
    <div className={styles.panel}>
      {editable && (
        <>
          <Tools
            edited={{ workflow }}
            label="Tools in every state"
            about={
              hasDefaults
                ? 'Every state has the default tools, which read and write files and run scripts. A list here replaces them.'
                : undefined
            }
          />
          <Denials edited={{ workflow }} label="Forbidden in every state" />
        </>
      )}
      <ToolRules title="Conditions in every state" rules={toolRules} />
      <Facts title="Facts" facts={facts} actions={editable ? factActions : undefined} />
      {invariants && (
        <Part title="Invariants">
          {invariants.map((rule, i) => (
            <li key={i}>{rule}</li>
          ))}
        </Part>
      )}
      {!editable && !hasRules(workflow.graph) && <p className="muted small">This workflow has no rules that hold in every state yet.</p>}
      {adding === 'invariant' && <InvariantDialog workflow={workflow} onClose={() => setAdding(undefined)} />}
      {adding === 'fact' && <FactDialog workflow={workflow} onClose={() => setAdding(undefined)} />}
      {editedFact && <FactDialog workflow={workflow} name={editedFact} onClose={() => setEditedFact(undefined)} />}
      <Row gap={1} wrap>
        {editable &&
          (['fact', 'invariant'] as const).map((kind) => (
            <Button key={kind} size="small" icon={Plus} onClick={() => setAdding(kind)}>
              New {kind}
            </Button>
          ))}
        {[specFile, ...(invariants ? [invariantsFile] : [])].map((name) => (
          <Button key={name} size="small" variant="ghost" onClick={() => onGo({ name })}>
            Open {name}
          </Button>
        ))}
      </Row>
    </div>
  )
}
