import { LinkButton } from '../ui'
import { Entrance } from './Entrance'

/** Why single sign-on failed. The server says so in the page itself. */
export default function Refusal() {
  return (
    <Entrance title="You are not signed in" description={document.querySelector<HTMLMetaElement>('meta[name=refusal]')?.content}>
      <LinkButton to="/" variant="primary" size="large">
        Back to sign-in
      </LinkButton>
    </Entrance>
  )
}
