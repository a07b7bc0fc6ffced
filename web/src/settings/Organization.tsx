import { useState } from 'react'
import { api, body, useAccount } from '../api'
import { Button, Card, Columns, confirm, FormCard, startOver, TextField } from '../ui'

export function Organization() {
  const { account, can } = useAccount()
  const { name: saved = '', slug } = account.organization ?? {}
  const [name, setName] = useState(saved)
  const mayManage = can('organization:manage')
  const rename = async () => setName((await body(api.PATCH('/organization', { body: { name } }))).name)
  const leave = () =>
    confirm({
      title: `Leave ${saved}?`,
      text: 'You lose your access and your API keys here, and need a new invitation to come back.',
      action: 'Leave',
      danger: true,
      run: () => api.DELETE('/me/membership').then(startOver),
    })
  return (
    <>
      <FormCard title="Organization" dirty={name !== saved} onSubmit={mayManage ? rename : undefined}>
        <Columns>
          <TextField label="Name" required maxLength={100} readOnly={!mayManage} value={name} onChange={setName} />
          <TextField label="Slug" hint="It is in git URLs, and stays when the name changes." mono readOnly value={slug} />
        </Columns>
      </FormCard>
      <Card
        title="Leave the organization"
        description="Its last owner cannot leave."
        actions={<Button onClick={() => void leave()}>Leave</Button>}
      />
    </>
  )
}
