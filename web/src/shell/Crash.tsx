import { CircleAlert, Compass } from 'lucide-react'
import { useRouteError } from 'react-router'
import { Button, Empty, LinkButton, useTitle } from '../ui'

export function Crash() {
  const error = useRouteError()
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This page stopped working" action={<Button onClick={() => location.reload()}>Reload</Button>}>
        If the server was just updated or is out of reach, a reload helps. {error instanceof Error && error.message}
      </Empty>
    </div>
  )
}

export function NotFound() {
  useTitle('Not found')
  return (
    <Empty icon={Compass} title="There is no such page" action={<LinkButton to="/">Go to the agents</LinkButton>}>
      The address may be mistyped, or what it named has been renamed or deleted.
    </Empty>
  )
}
