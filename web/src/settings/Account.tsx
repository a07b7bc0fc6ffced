import { useState } from 'react'
import { api, body, useAccount, useGet } from '../api'
import { Card, Columns, FormCard, LinkButton, NewPasswordField, TextField } from '../ui'

function Password() {
  const [current, setCurrent] = useState('')
  const [password, setPassword] = useState('')
  const change = async () => {
    await api.PUT('/me/password', { body: { current, password } })
    setCurrent('')
    setPassword('')
  }
  return (
    <FormCard
      title="Password"
      description="Changing it ends your other sign-ins."
      submit="Change password"
      done="Changed your password"
      dirty={password !== ''}
      onSubmit={change}
    >
      <Columns>
        <TextField
          label="Current password"
          type="password"
          autoComplete="current-password"
          required
          value={current}
          onChange={setCurrent}
        />
        <NewPasswordField label="New password" value={password} onChange={setPassword} />
      </Columns>
    </FormCard>
  )
}

export function Account() {
  const { account } = useAccount()
  const oidc = useGet('/server', {}).data?.oidc
  const [name, setName] = useState(account.name)
  const rename = async () => setName((await body(api.PATCH('/me', { body: { name } }))).name)
  return (
    <>
      <FormCard title="Profile" description="It is the same in each of your organizations." dirty={name !== account.name} onSubmit={rename}>
        <Columns>
          <TextField label="Your name" required maxLength={100} value={name} onChange={setName} />
          <TextField label="E-mail address" autoComplete="username" readOnly value={account.email} />
        </Columns>
      </FormCard>
      <Password />
      {oidc && (
        <Card
          title="Single sign-on"
          description="Sign in at your identity provider once from here. After that, you can use it to sign in to this account."
          actions={
            <LinkButton to={oidc} reloadDocument>
              Link this account
            </LinkButton>
          }
        />
      )}
    </>
  )
}
