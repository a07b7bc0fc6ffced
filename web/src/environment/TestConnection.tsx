import { useState } from 'react'
import { api, body, envRoute, useAction, useEnvironment, type Schemas } from '../api'
import { Button, Dialog, Notice } from '../ui'

const maxShown = 50

/** Calls a saved connection of the draft, and shows what came of it. */
export function TestConnection({ slug }: { slug: string }) {
  const { path } = useEnvironment()
  const [result, setResult] = useState<Schemas['ConnectionTest']>()
  const test = useAction(async () =>
    setResult(await body(api.POST(`${envRoute}/connections/{connection}/test`, { params: { path: { ...path, connection: slug } } }))),
  )
  const close = () => setResult(undefined)
  const tools = result?.tools ?? []
  return (
    <>
      <Button size="small" aria-label={`Test ${slug}`} busy={test.isPending} onClick={() => test.mutate()}>
        Test
      </Button>
      {result && (
        <Dialog title={`Test of ${slug}`} onClose={close} footer={<Button onClick={close}>Done</Button>}>
          <Notice tone={result.ok ? 'success' : 'danger'} title={result.ok ? 'It answers' : 'The test failed'}>
            {result.message}
          </Notice>
          {tools.length > 0 && (
            <p>
              Its tools: <code>{tools.slice(0, maxShown).join(', ')}</code>
              {tools.length > maxShown && ` and ${tools.length - maxShown} more`}
            </p>
          )}
        </Dialog>
      )}
    </>
  )
}
