import { Undo2 } from 'lucide-react'
import { api, envRoute, hasStatus, useAction, useEnvironment, type Schemas } from '../api'
import { Button, Changes, count, ErrorNotice, Row, Stack } from '../ui'

/** How a turn of the design agent has changed a file. */
export type DraftChange = Schemas['Change'] & {
  /** Its text before the turn, unless it is new. */
  before?: string
  /** Its hash after the turn, unless it was deleted. */
  hash?: string
}

/** What one turn of the design agent has changed, and the way back. */
export function DraftChanges({ changes }: { changes: DraftChange[] }) {
  const { path, can } = useEnvironment()
  const takeBack = useAction(
    async () => {
      const files = changes.map(({ path, before, hash }) => ({
        path,
        ...(before === undefined ? { delete: true } : { content: before }),
        ...(hash ? { ifMatch: hash } : { ifNoneMatch: '*' }),
      }))
      await api.POST(`${envRoute}/files`, { params: { path }, body: { files } }).catch((error: unknown) => {
        if (!hasStatus(error, 412) && !hasStatus(error, 404)) throw error
        throw new Error(
          'Nothing was taken back, because one of these files has changed since. If a later turn changed it, take that back first.',
        )
      })
    },
    { inline: true, done: 'The files are as they were before that turn' },
  )
  return (
    <Stack gap={2} role="group" aria-label="Changes of this turn">
      <Row spread>
        <span className="muted small">This turn changed {count(changes.length, 'file')}.</span>
        {can('agent:write') && (
          <Button size="small" icon={Undo2} busy={takeBack.isPending} disabled={takeBack.isSuccess} onClick={() => takeBack.mutate()}>
            {takeBack.isSuccess ? 'Taken back' : 'Take back'}
          </Button>
        )}
      </Row>
      <ErrorNotice error={takeBack.error} />
      <Changes changes={changes} />
    </Stack>
  )
}
