import { Braces, Pencil, Plus, Trash2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { Button, Card, confirm, Empty, FormDialog, IconButton, Row, Table, TextareaField, TextField } from '../ui'

interface Props {
  title: string
  description: string
  /** Their values are masked. */
  variables: Record<string, string> | undefined
  /** null removes one. Without it they are read-only. */
  onChange?: (change: Record<string, string | null>) => Promise<unknown>
  affected?: ReactNode
}

function VariableDialog({
  edited,
  variables,
  onChange,
  affected,
  onClose,
}: Omit<Props, 'title' | 'description'> & { edited: string; onClose: () => void }) {
  const [typed, setTyped] = useState(edited)
  const [value, setValue] = useState('')
  const name = typed.trim()
  return (
    <FormDialog
      title={edited ? `Replace ${edited}` : 'New variable'}
      submit="Save variable"
      done={`Saved ${name}`}
      onSubmit={async () => onChange?.({ [name]: value })}
      onClose={onClose}
    >
      {!edited && (
        <TextField
          label="Name"
          hint={Object.hasOwn(variables ?? {}, name) && 'This variable exists already. Saving replaces its value.'}
          mono
          required
          placeholder="CRM_TOKEN"
          value={typed}
          onChange={setTyped}
        />
      )}
      <TextareaField
        label="Value"
        hint="It is encrypted, and not shown again. Whoever can run a command in the machine can read it."
        mono
        required={Object.hasOwn(variables ?? {}, name)}
        autoComplete="off"
        value={value}
        onChange={setValue}
      />
      {affected}
    </FormDialog>
  )
}

export function Variables({ title, description, ...props }: Props) {
  const { variables = {}, onChange, affected } = props
  const [edited, setEdited] = useState<string>()
  const remove = (name: string) =>
    confirm({
      title: `Delete ${name}?`,
      text: 'Its value cannot be recovered.',
      detail: affected,
      action: 'Delete variable',
      danger: true,
      run: async () => onChange?.({ [name]: null }),
    })
  const add = onChange && (
    <Button icon={Plus} onClick={() => setEdited('')}>
      New variable
    </Button>
  )
  return (
    <Card title={title} description={description} actions={add} flush>
      <Table
        label={title}
        rows={Object.keys(variables).sort()}
        rowKey={(name) => name}
        columns={[
          { header: 'Name', cell: (name) => <code>{name}</code> },
          { header: 'Value', minor: true, cell: (name) => <code className="muted">{variables[name]}</code> },
          !!onChange && {
            header: '',
            cell: (name) => (
              <Row gap={1}>
                <IconButton size="small" icon={Pencil} label={`Replace ${name}`} onClick={() => setEdited(name)} />
                <IconButton size="small" icon={Trash2} label={`Delete ${name}`} onClick={() => void remove(name)} />
              </Row>
            ),
          },
        ]}
        empty={<Empty icon={Braces} title="No variables" />}
      />
      {edited !== undefined && <VariableDialog {...props} edited={edited} onClose={() => setEdited(undefined)} />}
    </Card>
  )
}
