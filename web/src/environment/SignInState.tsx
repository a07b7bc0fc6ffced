import { useAction, type Schemas } from '../api'
import { Badge, Button, confirm, Row, Stack } from '../ui'

interface Props {
  name: string
  signIn: Schemas['SignInState']
  /** Left out for a member who may not change it. */
  actions?: { begin: () => Promise<Schemas['SignInPage']>; end: () => Promise<unknown> }
}

/** Whether a connection or a kit's server is signed in with its OAuth provider, with the buttons that change it. */
export function SignInState({ name, signIn: { status, reason, by, inheritedFrom }, actions }: Props) {
  const connect = useAction(async () => actions && location.assign((await actions.begin()).url))
  const works = status === 'signed-in'
  const verb = works ? 'Reconnect' : 'Connect'
  const disconnect = (run: () => Promise<unknown>) =>
    confirm({
      title: `Disconnect ${name}?`,
      text: 'Its tokens are deleted. Sessions that need it wait until someone connects it again.',
      action: 'Disconnect',
      danger: true,
      run,
    })
  return (
    <Stack gap={1}>
      <Row wrap>
        <Badge tone={works ? 'success' : 'danger'}>{works ? 'Signed in' : 'Sign-in needed'}</Badge>
        {actions && (
          <Button size="small" aria-label={`${verb} ${name}`} busy={connect.isPending} onClick={() => connect.mutate()}>
            {verb}
          </Button>
        )}
        {actions && by && !inheritedFrom && (
          <Button size="small" aria-label={`Disconnect ${name}`} onClick={() => void disconnect(actions.end)}>
            Disconnect
          </Button>
        )}
      </Row>
      {by && <span className="muted">{reason ?? `By ${by}${inheritedFrom ? `, in ${inheritedFrom}` : ''}`}</span>}
    </Stack>
  )
}
