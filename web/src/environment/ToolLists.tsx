import { TextField } from '../ui'

const fields = {
  readOnly: {
    label: 'Tools that only read',
    hint: 'These need no approval. Any other tool counts as changing something, unless it is a GET or its server marks it read-only.',
    placeholder: 'find_order, list_orders',
  },
  acts: {
    label: 'Tools that act',
    hint: 'List a tool that changes something although it is a GET, or its server marks it read-only.',
    placeholder: 'send_sms',
  },
  idempotent: {
    label: 'Tools that are safe to repeat',
    hint: 'List a tool only if its service honours an idempotency key. A call that gets no answer is then sent again.',
    placeholder: 'create_refund',
  },
}

type List = keyof typeof fields
const lists = Object.keys(fields) as List[]
const eachList = <T,>(make: (list: List) => T) => Object.fromEntries(lists.map((list) => [list, make(list)])) as Record<List, T>

/** The lists as they are typed, with commas between the names. */
type TypedLists = Record<List, string>

export const typedLists = (saved?: Partial<Record<List, string[] | null>>) => eachList((list) => saved?.[list]?.join(', ') ?? '')

export const listsOf = (typed: TypedLists) => eachList((list) => typed[list].split(/[\s,]+/).filter(Boolean))

/** What a connection, or a kit's server, says about the effects of its tools. */
export function ToolLists({ value, onChange }: { value: TypedLists; onChange: (value: TypedLists) => void }) {
  return lists.map((list) => (
    <TextField key={list} {...fields[list]} optional mono value={value[list]} onChange={(text) => onChange({ ...value, [list]: text })} />
  ))
}
