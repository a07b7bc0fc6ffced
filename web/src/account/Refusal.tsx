import { LinkButton } from '../ui'
import { Entrance } from './Entrance'

/** Why single sign-on failed, or the sign-in of a connection. The server says so in the page itself. */
export default function Refusal() {
  const ofConnection = location.pathname.includes('/auth/connections/')
  return (
    <Entrance
      title={ofConnection ? 'It was not connected' : 'You are not signed in'}
      description={document.querySelector<HTMLMetaElement>('meta[name=refusal]')?.content}
    >
      <LinkButton to="/" variant="primary" size="large">
        {ofConnection ? 'Back to the app' : 'Back to sign-in'}
      </LinkButton>
    </Entrance>
  )
}
