import { useEffect, useState } from 'react'
import { Outlet } from 'react-router'
import { AccountContext, api, hasStatus, isOutsider, useGet } from '../api'
import { forgetOrganization } from '../api/organization'
import { Button, Dialog, Failure, Loaded, Loading, startOver, TextField } from '../ui'
import { Entrance, EntranceForm, SingleSignOn } from './Entrance'

function SignInForm({ known }: { known?: string }) {
  const [email, setEmail] = useState(known ?? '')
  const [password, setPassword] = useState('')
  return (
    <EntranceForm submit="Sign in" onSubmit={() => api.POST('/auth/login', { body: { email, password } })}>
      <TextField
        label="E-mail address"
        type="email"
        autoComplete="username"
        required
        readOnly={!!known}
        value={email}
        onChange={setEmail}
      />
      <TextField label="Password" type="password" autoComplete="current-password" required value={password} onChange={setPassword} />
    </EntranceForm>
  )
}

function SignIn() {
  return (
    <Loaded query={useGet('/server', {})}>
      {({ needsSetup }) =>
        needsSetup ? (
          <Entrance
            title="This server is not set up yet"
            description="Open the link that it printed when it started. That link creates the first organization and its owner."
          />
        ) : (
          <Entrance title="Sign in to archmax">
            <SignInForm />
            <SingleSignOn />
          </Entrance>
        )
      }
    </Loaded>
  )
}

/** For a window that remembers an organization which the user is not in, and has shown nothing of it yet. */
function LoadActiveOrganization() {
  useEffect(() => {
    forgetOrganization()
    location.reload()
  }, [])
  return <Loading />
}

/** Asks for a sign-in in place of any page, so that a link still leads where it should. */
export function SignedIn() {
  const { data: account, error, errorUpdateCount, refetch } = useGet('/me', {})
  const [dismissed, setDismissed] = useState(0)
  // The error is cleared while /me is asked again, and the form must not lose what was typed.
  if (!account && errorUpdateCount === 0) return <Loading />
  if (!account && isOutsider(error)) return <LoadActiveOrganization />
  if (!account) return error && !hasStatus(error, 401) ? <Failure error={error} retry={() => refetch()} /> : <SignIn />
  return (
    <AccountContext value={account}>
      <Outlet key={account.organization?.id} />
      {hasStatus(error, 401) && dismissed !== errorUpdateCount && (
        <Dialog
          title="Sign in again"
          description="Your sign-in has ended. What you were editing is still here."
          onClose={() => setDismissed(errorUpdateCount)}
        >
          <SignInForm known={account.email} />
          <SingleSignOn target="_blank" />
        </Dialog>
      )}
      {isOutsider(error) && dismissed !== errorUpdateCount && (
        <Dialog
          title={`You are no longer in ${account.organization?.name ?? 'this organization'}`}
          description="Nothing on this page can be loaded or saved any more."
          footer={<Button onClick={startOver}>Leave this page</Button>}
          onClose={() => setDismissed(errorUpdateCount)}
        />
      )}
    </AccountContext>
  )
}
