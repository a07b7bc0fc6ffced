import { KeyRound } from 'lucide-react'
import { Button, Card, confirm, Empty, Table } from '../ui'
import { Affected } from './Affected'
import { changeKit, type Kit } from './kit'

/** The variables that MCP headers use, which machines get only by choice. */
export function MachineVariables({ kit }: { kit: Kit }) {
  const title = 'Variables of MCP headers'
  const choose = (name: string, shared: boolean) =>
    confirm({
      title: shared ? `Give ${name} to machines?` : `Keep ${name} from machines?`,
      text: shared
        ? 'A model that may run a command can then read its value, and call the server without the rules of its workflow.'
        : 'Commands that use it will no longer have it. MCP headers still do.',
      detail: <Affected kit={kit} />,
      action: shared ? 'Give to machines' : 'Keep from machines',
      danger: shared,
      run: () => changeKit(kit, { inMachines: { [name]: shared } }),
    })
  return (
    <Card
      title={title}
      description="A variable that an MCP header uses, or has used, is kept from sandbox commands unless you allow it here."
      flush
    >
      <Table
        label={title}
        rows={Object.entries(kit.inMachines).sort()}
        rowKey={([name]) => name}
        columns={[
          { header: 'Name', cell: ([name]) => <code>{name}</code> },
          { header: 'In machines', cell: ([, shared]) => (shared ? 'Yes' : 'No') },
          {
            header: '',
            cell: ([name, shared]) => (
              <Button size="small" onClick={() => void choose(name, !shared)}>
                {shared ? 'Keep from machines' : 'Give to machines'}
              </Button>
            ),
          },
        ]}
        empty={<Empty icon={KeyRound} title="No header uses a variable" />}
      />
    </Card>
  )
}
