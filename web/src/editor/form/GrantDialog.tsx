import { useState } from 'react'
import { Checkbox, FormDialog, TextareaField } from '../../ui'
import type { Value } from '../yaml/render'
import type { Path } from '../yaml/source'
import { at, keysAt, listAt, setInState, textAt, type Change } from '../yaml/states'
import type { Edited } from './StateForm'

export const linesOf = (text: string) => text.split('\n').flatMap((line) => line.trim() || [])

/** One text stands for a list that holds only it. */
export const oneOrMore = (items: string[]) => (items.length > 1 ? items : items[0])

/** Gives a text or a list of texts as lines. Any other shape gives nothing, since the form could not write it back. */
function asLines(written: unknown) {
  const items = [written ?? []].flat()
  const lines = items.filter((item) => typeof item === 'string').filter((item) => !item.trim().includes('\n'))
  return lines.length === items.length ? lines.join('\n').trim() : undefined
}

function guardsOf(entry: unknown) {
  const guards = keysAt(entry, 'args').map((name) => [name, asLines(at(entry, 'args', name))] as const)
  if (guards.some(([, globs]) => globs === undefined)) return undefined
  return guards.flatMap(([name, globs = '']) => linesOf(globs).map((glob) => `${name} = ${glob}`)).join('\n')
}

function argsOf(text: string): Value | undefined {
  const pairs = linesOf(text).map((line) => {
    const [, name, glob] = /^([^=\s]+)\s*=\s*(.+)$/.exec(line) ?? []
    if (!name || !glob)
      throw new Error(`"${line}" is not a guard. Write an argument, an equals sign and a pattern, as in: to = *@example.com`)
    return { name, glob }
  })
  const byName = [...Map.groupBy(pairs, ({ name }) => name)]
  return pairs.length > 0
    ? Object.fromEntries(byName.map(([name, all]) => [name, oneOrMore(all.map(({ glob }) => glob)) ?? '']))
    : undefined
}

/** Narrows one grant of a tool. It writes only the keys that were changed. */
export function GrantDialog({ edited: { slug, state, workflow }, path, onClose }: { edited: Edited; path: Path; onClose: () => void }) {
  const entry = at(state, ...path)
  const tool = textAt(entry) || textAt(entry, 'tool')
  const written = { paths: asLines(at(entry, 'paths')), args: guardsOf(entry), when: asLines(at(entry, 'when')) }
  const [typed, setTyped] = useState(written)
  const asked = Boolean(at(entry, 'ask'))
  const [asks, setAsks] = useState(asked)

  const apply = () => {
    const values = {
      paths: oneOrMore(linesOf(typed.paths ?? '')),
      args: argsOf(typed.args ?? ''),
      when: oneOrMore(linesOf(typed.when ?? '')),
    }
    const changes: Change[] = (['paths', 'args', 'when'] as const)
      .filter((key) => typed[key] !== written[key])
      .map((key) => setInState(slug, [...path, key], values[key]))
    if (asks !== asked) changes.push(setInState(slug, [...path, 'ask'], asks || undefined))
    if (changes.length > 0 && typeof entry === 'string') {
      const list = path.slice(0, 2)
      const alone = listAt(state, ...list).length === 0
      if (alone) throw new Error('This tool is not written as a list. Put it between [ and ] in the YAML first.')
      changes.unshift(setInState(slug, path, { tool }))
    }
    if (!workflow.change((text) => changes.reduce((now, change) => change(now), text))) throw new Error('Make this change in the YAML.')
    return Promise.resolve()
  }
  const field = (key: keyof typeof written, label: string, hint: string, placeholder: string) => (
    <TextareaField
      mono
      optional
      rows={2}
      label={label}
      hint={hint}
      disabled={written[key] === undefined}
      placeholder={written[key] === undefined ? 'Edit this one in the YAML' : placeholder}
      value={typed[key] ?? ''}
      onChange={(text) => setTyped({ ...typed, [key]: text })}
    />
  )
  return (
    <FormDialog
      title={`Limit ${tool}`}
      description="A call that does not fit is blocked."
      size="medium"
      submit="Apply"
      onSubmit={apply}
      onClose={onClose}
    >
      {field('paths', 'Only these files', 'One pattern on each line.', 'drafts/*.md')}
      {field('args', 'Only these arguments', 'One on each line. Several lines for one argument are alternatives.', 'to = *@example.com')}
      {field('when', 'Only if', 'One condition on each line. All must hold.', 'args.amount <= 100')}
      <Checkbox label="Ask a person before each call" checked={asks} onChange={setAsks} />
    </FormDialog>
  )
}
