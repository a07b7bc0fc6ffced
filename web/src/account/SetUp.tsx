import { useState } from 'react'
import { useParams } from 'react-router'
import { api, useGet } from '../api'
import { LinkButton, NewPasswordField, TextField } from '../ui'
import { Entrance, EntranceForm } from './Entrance'

export default function SetUp() {
  const { token = '' } = useParams()
  const [organization, setOrganization] = useState('')
  const [name, setName] = useState('')
  const [email, setEmail] = useState('')
  const [password, setPassword] = useState('')
  const [done, setDone] = useState(false)
  const server = useGet('/server', {}, { enabled: !done })

  const setUp = async () => {
    await api.POST('/auth/setup', { body: { token, organization, name, email, password } })
    setDone(true)
    location.replace('/')
  }
  if (server.data?.needsSetup === false && !done) {
    return (
      <Entrance title="This server is already set up" description="The link works only once.">
        <LinkButton to="/" variant="primary" size="large">
          Go to archmax
        </LinkButton>
      </Entrance>
    )
  }
  return (
    <Entrance title="Set up archmax" description="Create the first organization. You will be its owner.">
      <EntranceForm submit="Create organization" onSubmit={setUp}>
        <TextField
          label="Organization"
          autoComplete="organization"
          required
          maxLength={100}
          value={organization}
          onChange={setOrganization}
        />
        <TextField label="Your name" autoComplete="name" required maxLength={100} value={name} onChange={setName} />
        <TextField label="E-mail address" type="email" autoComplete="username" required value={email} onChange={setEmail} />
        <NewPasswordField label="Password" value={password} onChange={setPassword} />
      </EntranceForm>
    </Entrance>
  )
}
