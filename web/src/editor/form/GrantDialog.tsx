import { Checkbox, Columns, FormDialog, TextareaField, TextField } from '../../ui'
import type { Workflow } from '../useWorkflow'
import { at, keysAt } from '../yaml/data'
import type { Value } from '../yaml/render'
import type { Path } from '../yaml/source'
import { ConditionFields, conditionsOf, whenOf } from './ConditionFields'
import { asLines, asText, linesOf, oneOrMore, useEntry, useFields, withKeys } from './dialog'
import { nameOf } from './Lists'

/** A pattern with a line break, or with a space at one end, would mean something else once it is read from a field. */
const fitLines = (patterns: unknown[]) =>
  patterns.flat().every((pattern) => /^\S(.*\S)?$/.test(typeof pattern === 'string' ? pattern : asText(pattern)))

const guardsOf = (args: unknown) =>
  keysAt(args)
    .flatMap((name) => linesOf(asLines(at(args, name))).map((glob) => `${name} = ${glob}`))
    .join('\n')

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

/** The fields for a grant's ask, and what to write for them. */
function useAsk(ask: unknown) {
  const { typed, bind, changed } = useFields({
    asks: Boolean(ask),
    when: conditionsOf(at(ask, 'when')),
    approvers: asLines(at(ask, 'approvers')),
    notBy: asLines(at(ask, 'notBy')),
    quorum: asText(at(ask, 'quorum')),
    timeout: asText(at(ask, 'timeout', 'after') ?? at(ask, 'timeout')),
  })
  const approvers = linesOf(typed.approvers)
  const terms = withKeys(
    ask,
    changed({
      when: whenOf(typed.when, at(ask, 'when')),
      approvers: approvers.length > 0 ? approvers : undefined,
      notBy: oneOrMore(linesOf(typed.notBy)),
      quorum: typed.quorum ? Number(typed.quorum) : undefined,
      timeout: typed.timeout.trim() || undefined,
    }),
  )
  const fields = (
    <>
      <Checkbox label="Ask a person first" checked={typed.asks} onChange={bind('asks').onChange} />
      {typed.asks && (
        <>
          <ConditionFields silent label="Ask only if" example="args.amount > 100" {...bind('when')} />
          <Columns>
            <TextareaField mono optional rows={2} label="Approvers" hint="An email or group:slug on each line." {...bind('approvers')} />
            <TextareaField mono optional rows={2} label="Not by" hint="requester or a human state on each line." {...bind('notBy')} />
          </Columns>
          <Columns>
            <TextField optional label="Quorum" hint="How many people must agree." type="number" min={1} {...bind('quorum')} />
            <TextField optional label="Reject after" hint="Such as 15m, 24h or 7d." {...bind('timeout')} />
          </Columns>
        </>
      )}
    </>
  )
  return { fields, value: typed.asks ? (keysAt(terms).length > 0 ? terms : true) : undefined }
}

interface Props {
  workflow: Workflow
  /** Where the entry is in the file. */
  path: Path
  denies?: boolean
  onClose: () => void
}

/** Narrows one grant or one denial of a tool. */
export function GrantDialog({ workflow, path, denies, onClose }: Props) {
  const { entry, write } = useEntry(workflow, path)
  const tool = nameOf(entry)
  const { typed, bind, changed } = useFields({
    paths: asLines(at(entry, 'paths')),
    args: guardsOf(at(entry, 'args')),
    when: conditionsOf(at(entry, 'when')),
  })
  const ask = useAsk(at(entry, 'ask'))

  const onlyIf = (fits: boolean) => !fits && { disabled: true, hint: 'These patterns can be changed only in the YAML.' }
  const submit = () => {
    const keys = changed({ paths: oneOrMore(linesOf(typed.paths)), args: argsOf(typed.args), when: whenOf(typed.when, at(entry, 'when')) })
    const narrowed = withKeys(entry, { tool, ...keys, ask: ask.value })
    const value = keysAt(narrowed).length > 1 ? narrowed : tool
    // One name may stand for a list, but a mapping may not.
    return write(typeof path.at(-1) === 'number' ? value : [value])
  }
  return (
    <FormDialog
      title={denies ? `When ${tool} is forbidden` : `Limit ${tool}`}
      description={denies ? 'Only a call that fits all of this is blocked.' : 'A call that does not fit is blocked.'}
      size="medium"
      submit="Apply"
      onSubmit={submit}
      onClose={onClose}
    >
      <TextareaField
        mono
        optional
        rows={2}
        label="Only these files"
        hint="One pattern on each line."
        placeholder="drafts/*.md"
        {...onlyIf(fitLines([at(entry, 'paths') ?? []]))}
        {...bind('paths')}
      />
      <TextareaField
        mono
        optional
        rows={2}
        label="Only these arguments"
        hint="One on each line. Several lines for one argument are alternatives."
        placeholder="to = *@example.com"
        {...onlyIf(fitLines(keysAt(entry, 'args').map((name) => at(entry, 'args', name))))}
        {...bind('args')}
      />
      <ConditionFields label="Only if" example={denies ? 'args.amount > 100' : 'args.amount <= 100'} {...bind('when')} />
      {!denies && ask.fields}
    </FormDialog>
  )
}
