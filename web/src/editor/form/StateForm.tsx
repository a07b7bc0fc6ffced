import { FileCode2, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Button, Columns, Segmented, SelectField, slugify, TextareaField, TextField, toast } from '../../ui'
import { fileKinds, invariantsFile, isCase, specFile } from '../files'
import { stateTypes } from '../graph/nodes'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import { at, textAt } from '../yaml/data'
import { renameMentions } from '../yaml/mentions'
import { deleteState, renameState, setInState, setType } from '../yaml/states'
import { Decision, hasDecision } from './Decision'
import { useCommit, useTyped, useTypedNumber } from './fields'
import styles from './form.module.css'
import { Denials, Mounts, Tools } from './Grants'
import { Hooks } from './Hooks'
import { List } from './Lists'
import { Facts, ToolRules } from './Rules'
import { options, Transitions } from './Transitions'
import { Triggers } from './Triggers'

/** The selected state, as the text has it now. */
export interface Edited {
  workflow: Workflow
  slug: string
  state: unknown
  slugs: string[]
}

interface Props {
  edited: Edited
  /** The state has a new name, or with none is gone. */
  onRenamed: (slug?: string) => void
  onGo: (place: Place) => void
}

const types = Object.entries(stateTypes).map(([value, { label, icon: Icon }]) => ({
  value,
  label: (
    <>
      <Icon />
      {label}
    </>
  ),
}))

const instructionHints: Partial<Record<string, string>> = {
  agent: 'The agent’s task here. It sees nothing of the other states.',
  human: 'The question for the person.',
  grader: 'What the grader judges by.',
}

export function StateForm({ edited, onRenamed, onGo }: Props) {
  const { workflow, slug, state, slugs } = edited
  const { change, editable, completions, graph } = workflow
  const drawn = graph?.states.find((each) => each.slug === slug)
  const inherited = drawn?.inherited?.join(', ')
  const type = textAt(state, 'type') || 'agent'
  const set = (key: string) => (value: string) => change(setInState(slug, [key], value || undefined))
  const title = useTyped(textAt(state, 'title'), set('title'))
  const script = useTyped(textAt(state, 'script'), set('script'))
  const model = useTyped(textAt(state, 'model'), set('model'))
  const maxTurns = useTypedNumber(at(state, 'budget', 'maxTurns'), (value) => change(setInState(slug, ['budget', 'maxTurns'], value)))
  // A block of text goes on ending as it did.
  const written = textAt(state, 'instructions')
  const instructions = useTyped(written, (text) =>
    set('instructions')(text && (written.endsWith('\n') || text.includes('\n')) ? `${text}\n` : text),
  )
  const hooks = [at(state, 'before'), at(state, 'after')].flat().map((hook) => textAt(hook, 'script'))
  const openScript = (name: string) => {
    if (!workflow.files.includes(name))
      workflow.buffers.edit(workflow.folder + name, fileKinds[name.startsWith('hooks/') ? 'hook' : 'script'].text)
    onGo({ name })
  }
  const scripts = [script.value, ...hooks].filter(
    (name) => workflow.files.includes(name) || (editable && /^(hooks|scripts)\/[\w/-]+\.m?js$/.test(name)),
  )
  const rename = (name: string) => {
    if (!change(renameState(slug, name))) return
    onRenamed(name)
    const others = workflow.files.filter((file) => isCase(file) || file === invariantsFile)
    workflow
      .changeFiles(others, (text) => renameMentions(text, slug, name))
      .catch((error: unknown) => {
        toast(`The cases and invariants still say ${slug}. ${(error as Error).message}`, { tone: 'danger' })
      })
  }

  return (
    <div className={styles.form}>
      <fieldset disabled={!editable}>
        <Columns gap={3}>
          <Name slug={slug} onRename={rename} />
          <TextField label="Title" {...title} />
        </Columns>
        <div className={styles.type}>
          <Segmented label="Type" value={type} options={types} onChange={(value) => change(setType(slug, value))} />
          <p>{textAt(stateTypes, type, 'about')}</p>
        </div>
        {type === 'code' && <TextField mono label="Script" {...script} />}
        {(type !== 'code' || written) && (
          <TextareaField
            label="Instructions"
            hint={instructionHints[type] ?? 'A code state does not use instructions.'}
            {...instructions}
          />
        )}
        <Transitions edited={edited} />
        {hasDecision(state) && <Decision edited={edited} />}
        {type === 'human' ? (
          <List edited={edited} path={['evidence']} label="Evidence" noun="a path" hint="Files that are shown with the decision." />
        ) : (
          <>
            <Tools
              edited={edited}
              label="Tools"
              about={inherited ? `It also has the workflow’s tools: ${inherited}.` : 'The workflow gives it no other tools.'}
            />
            <Denials edited={edited} label="Forbidden tools" />
            <ToolRules title="Conditions on calls" rules={drawn?.toolRules} />
            <Facts title="Facts that it sets" facts={graph?.facts?.filter(({ name }) => drawn?.facts?.includes(name))} />
            <Columns gap={3}>
              <List edited={edited} path={['skills', 'allow']} label="Skills" noun="a skill" suggestions={completions?.skills} />
              <Mounts edited={edited} />
            </Columns>
            <List
              edited={edited}
              path={['requires']}
              label="Requires"
              noun="a variable"
              hint="The state cannot be left until these are set."
            />
            <List edited={edited} path={['locks']} label="Locks" noun="a variable" hint="Only this state may write these." />
            <Columns gap={3}>
              <Hooks edited={edited} phase="before" label="Checks on the way in" />
              <Hooks edited={edited} phase="after" label="Checks on the way out" />
            </Columns>
            {type !== 'code' && (
              <Columns gap={3}>
                <TextField mono optional label="Model" hint="An id, or connection/id." {...model} />
                <TextField optional label="Most model calls" hint="On each visit to this state." {...maxTurns} />
              </Columns>
            )}
            <SelectField label="On error" value={textAt(state, 'on_error')} onChange={set('on_error')}>
              <option value="">End the turn as rejected</option>
              {options(slugs, textAt(state, 'on_error'))}
            </SelectField>
          </>
        )}
        <Triggers edited={edited} />
      </fieldset>
      <div className={styles.actions}>
        {[...new Set(scripts)].map((name) => (
          <Button key={name} size="small" icon={FileCode2} onClick={() => openScript(name)}>
            {workflow.files.includes(name) ? name : `Create ${name}`}
          </Button>
        ))}
        <Button size="small" variant="ghost" onClick={() => onGo({ name: specFile, state: slug, focus: true })}>
          Show in YAML
        </Button>
        {editable && (
          <Button
            size="small"
            variant="ghost"
            icon={Trash2}
            className={styles.delete}
            onClick={() => change(deleteState(slug)) && onRenamed()}
          >
            Delete state
          </Button>
        )}
      </div>
    </div>
  )
}

/** A name counts when it is whole, since each change of it also changes what leads to the state. */
function Name({ slug, onRename }: { slug: string; onRename: (name: string) => unknown }) {
  const [entry, setEntry] = useState<{ slug: string; typed: string }>()
  const typed = entry?.slug === slug ? entry.typed : undefined
  const commit = () => {
    const name = slugify(typed ?? '')
    if (name && name !== slug) onRename(name)
    if (!name && typed?.trim()) toast('A name needs a letter from a to z, or a digit. The title can be in any script.', { tone: 'danger' })
    setEntry(undefined)
  }
  const commits = useCommit(typed !== undefined && typed !== slug, commit)
  return <TextField mono label="Name" value={typed ?? slug} onChange={(text) => setEntry({ slug, typed: text })} {...commits} />
}
