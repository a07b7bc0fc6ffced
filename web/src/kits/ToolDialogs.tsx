import { useState } from 'react'
import { OAuthFields, oauthOf, typedOAuth } from '../environment/OAuthFields'
import { listsOf, ToolLists, typedLists } from '../environment/ToolLists'
import { Checkbox, FormDialog, Notice, slugify, Stack, TextareaField, TextField } from '../ui'
import { Affected } from './Affected'
import { changeKit, type Kit } from './kit'

interface Props {
  kit: Kit
  /** Empty for a new one. */
  edited: string
  onClose: () => void
}

function newName(typed: string, taken: object = {}) {
  const name = slugify(typed)
  if (Object.hasOwn(taken, name)) throw new Error(`The name ${name} is taken.`)
  return name
}

function headersOf(text: string) {
  const lines = text.split('\n').filter((line) => line.trim())
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(':')
      if (colon < 1) throw new Error('Write each header on a line of its own, as Name: value.')
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()]
    }),
  )
}

export function ServerDialog({ kit, edited, onClose }: Props) {
  const { servers } = kit.tools
  const [name, setName] = useState(edited)
  const [url, setUrl] = useState(servers?.[edited]?.url ?? '')
  const [headers, setHeaders] = useState(
    Object.entries(servers?.[edited]?.headers ?? {})
      .map((header) => header.join(': '))
      .join('\n'),
  )
  const [lists, setLists] = useState(() => typedLists(servers?.[edited]))
  const [oauth, setOAuth] = useState(() => typedOAuth(servers?.[edited]?.oauth))
  const [clientSecret, setClientSecret] = useState(servers?.[edited]?.clientSecret ?? '')
  const [identitySecret, setIdentitySecret] = useState(servers?.[edited]?.identitySecret ?? '')
  const save = async () => {
    const identity = oauth.way === 'company' && { identitySecret: identitySecret.trim() || undefined }
    const access = oauth.way === 'none' ? {} : { oauth: oauthOf(oauth), clientSecret: clientSecret.trim() || undefined }
    const server = { url: url.trim(), headers: headersOf(headers), ...access, ...identity, ...listsOf(lists) }
    await changeKit(kit, { tools: { ...kit.tools, servers: { ...servers, [edited || newName(name, servers)]: server } } }, kit.revision)
  }
  return (
    <FormDialog title={edited ? `Edit ${edited}` : 'New MCP server'} size="medium" submit="Save server" onSubmit={save} onClose={onClose}>
      {!edited && (
        <TextField
          label="Name"
          hint={`Its tool find will be ${slugify(name) || 'crm'}__find.`}
          required
          placeholder="crm"
          value={name}
          onChange={setName}
        />
      )}
      <TextField label="URL" mono required placeholder="https://crm.example.com/mcp" value={url} onChange={setUrl} />
      <TextareaField
        label="Headers"
        hint="One a line. Keep a secret in a variable, and write it as ${NAME}."
        optional
        mono
        placeholder="Authorization: Bearer ${CRM_TOKEN}"
        value={headers}
        onChange={setHeaders}
      />
      <OAuthFields value={oauth} onChange={setOAuth} isMcp />
      {oauth.way !== 'none' && (
        <TextField
          label="Client secret"
          hint="Keep it in a variable of the kit, and write it as ${NAME}."
          optional={oauth.way !== 'client'}
          mono
          placeholder="${CRM_SECRET}"
          value={clientSecret}
          onChange={setClientSecret}
        />
      )}
      {oauth.way === 'company' && (
        <TextField
          label="Secret at the identity provider"
          optional
          mono
          placeholder="${LOGIN_SECRET}"
          value={identitySecret}
          onChange={setIdentitySecret}
        />
      )}
      <ToolLists value={lists} onChange={setLists} />
      <Affected kit={kit} />
    </FormDialog>
  )
}

export function GroupDialog({ kit, edited, offered, onClose }: Props & { offered: string[] }) {
  const { groups } = kit.tools
  const saved = groups?.[edited] ?? []
  const [name, setName] = useState(edited)
  const [chosen, setChosen] = useState(saved)
  const tools = [...new Set([...offered, ...saved])].sort()
  const save = async () =>
    changeKit(kit, { tools: { ...kit.tools, groups: { ...groups, [edited || newName(name, groups)]: chosen } } }, kit.revision)
  return (
    <FormDialog
      title={edited ? `Edit ${edited}` : 'New tool group'}
      submit="Save group"
      disabled={chosen.length === 0}
      onSubmit={save}
      onClose={onClose}
    >
      {!edited && <TextField label="Name" required placeholder="readers" value={name} onChange={setName} />}
      {tools.length === 0 && <Notice>No server has told its tools.</Notice>}
      <Stack gap={2} role="group" aria-label="Tools">
        {tools.map((tool) => (
          <Checkbox
            key={tool}
            label={tool}
            checked={chosen.includes(tool)}
            onChange={(on) => setChosen(on ? [...chosen, tool] : chosen.filter((other) => other !== tool))}
          />
        ))}
      </Stack>
      <Affected kit={kit} />
    </FormDialog>
  )
}
