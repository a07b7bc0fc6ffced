import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { useParams } from 'react-router'
import { api, body, useGet } from '../api'
import { forgetOrganization } from '../api/organization'
import { LinkButton, Loading, TextField } from '../ui'
import { Entrance, EntranceForm, SingleSignOn } from './Entrance'

export default function Invitation() {
  const { token = '' } = useParams()
  const [name, setName] = useState('')
  const [password, setPassword] = useState('')
  const { data: invitation, error } = useQuery({
    queryKey: ['/auth/invitation', token],
    queryFn: () => body(api.POST('/auth/invitation', { body: { token } })),
  })
  const visitor = useGet('/me', {}).data

  const join = async () => {
    await api.POST('/auth/accept', { body: { token, name, password } })
    forgetOrganization()
    location.replace('/')
  }
  if (!invitation && !error) return <Loading />
  if (!invitation) {
    return (
      <Entrance title="This invitation does not work" description={error.message}>
        <LinkButton to="/" size="large">
          Go to archmax
        </LinkButton>
      </Entrance>
    )
  }
  const signedIn = visitor?.email === invitation.email
  return (
    <Entrance title={`Join ${invitation.organization}`} description={`This invitation is for ${invitation.email}.`}>
      <EntranceForm submit="Join" onSubmit={join}>
        {!signedIn && (
          <>
            <TextField label="Your name" autoComplete="name" maxLength={100} value={name} onChange={setName} />
            <TextField
              label="Password"
              hint="If you have an account, enter its password. Otherwise choose one of at least 8 characters."
              type="password"
              autoComplete="new-password"
              required
              value={password}
              onChange={setPassword}
            />
          </>
        )}
      </EntranceForm>
      {!signedIn && <SingleSignOn />}
    </Entrance>
  )
}
