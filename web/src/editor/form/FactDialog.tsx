import { Checkbox, Columns, FormDialog, TextareaField, TextField } from '../../ui'
import { specFile } from '../files'
import type { Workflow } from '../useWorkflow'
import { at, keysAt } from '../yaml/data'
import { dataOf } from '../yaml/source'
import { setAt } from '../yaml/states'
import { asLines, asText, linesOf, oneOrMore, useEntry, useFields, withKeys } from './dialog'

/** Changes a fact, or without a name adds one. */
export function FactDialog({ workflow, name, onClose }: { workflow: Workflow; name?: string; onClose: () => void }) {
  const facts = at(dataOf(workflow.text ?? ''), 'facts')
  const { entry: fact, write } = useEntry(workflow, ['facts', name ?? ''])
  const { typed, bind, changed } = useFields({
    name: '',
    from: asLines(at(fact, 'from')),
    value: asText(at(fact, 'value')),
    key: asText(at(fact, 'key')),
    once: at(fact, 'once') === true,
    outdatedBy: asLines(at(fact, 'outdatedBy')),
    maxAge: asText(at(fact, 'maxAge')),
  })
  const newName = typed.name.trim()
  const misspelt = !/^([a-z][a-z0-9_]*)?$/.test(newName) && 'Use small letters, digits and _, and start with a letter.'
  const fault = misspelt || (keysAt(facts).includes(newName) ? `There is a fact named ${newName} already.` : undefined)

  const submit = () => {
    const keys = changed({
      from: oneOrMore(linesOf(typed.from)),
      value: typed.value.trim() || undefined,
      key: typed.key.trim() || undefined,
      once: typed.once || undefined,
      outdatedBy: oneOrMore(linesOf(typed.outdatedBy)),
      maxAge: typed.maxAge.trim() || undefined,
    })
    return name ? write(withKeys(fact, keys)) : workflow.changeFiles([specFile], setAt(['facts', newName], withKeys({}, keys)))
  }
  return (
    <FormDialog
      title={name ? `The fact ${name}` : 'New fact'}
      description="A fact is a tool’s result that conditions can rely on. The model cannot change it."
      size="medium"
      submit={name ? 'Apply' : 'Add'}
      disabled={!name && (!newName || Boolean(fault))}
      onSubmit={submit}
      onClose={onClose}
    >
      {!name && <TextField mono required label="Name" placeholder="orders" error={fault} {...bind('name')} />}
      <TextareaField mono required rows={2} label="Set by" hint="One tool on each line." placeholder="shop__get_order" {...bind('from')} />
      <Columns>
        <TextareaField mono optional rows={1} label="What to keep" placeholder="result" {...bind('value')} />
        <TextareaField mono optional rows={1} label="One entry for each" placeholder="args.order_id" {...bind('key')} />
      </Columns>
      <TextareaField
        mono
        optional
        rows={2}
        label="Must be read again after"
        hint="One tool on each line."
        placeholder="shop__refund"
        {...bind('outdatedBy')}
      />
      <TextField optional label="Counts for" hint="Such as 15m, 24h or 7d." {...bind('maxAge')} />
      <Checkbox label="Keep the first value for the whole session" checked={typed.once} onChange={bind('once').onChange} />
    </FormDialog>
  )
}
