import { envRoute, useAll, useEnvironment, useGet, type Schemas } from '../api'
import { Copyable, Dialog, Loaded, Notice } from '../ui'

type Guard = Schemas['Connection']

const samples: Partial<Record<string, unknown>> = {
  integer: 1,
  number: 1,
  boolean: true,
  array: [],
  object: {},
  date: '2030-01-31',
  'date-time': '2030-01-31T09:00:00Z',
}

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`

/** The header that gets a request past a guard. A sender's own scheme has none that a person would type. */
function headerFor({ scheme, header }: Guard) {
  const signature = `$(printf %s "$BODY" | openssl dgst -sha256 -hmac "$SECRET" -r | cut -d' ' -f1)`
  if (scheme === 'bearer') return `${quoted(`${header ?? 'Authorization'}: Bearer `)}"$SECRET"`
  if (scheme === 'oidc') return `'Authorization: Bearer '"$TOKEN"`
  if (scheme === 'hmac-sha256') return `${quoted(`${header ?? 'X-Signature-256'}: sha256=`)}"${signature}"`
  return scheme === 'github' ? `'X-Hub-Signature-256: sha256='"${signature}"` : undefined
}

function commandFor(url: string, inputs: Schemas['GraphInput'][], header?: string) {
  const valueOf = ({ type = '', enum: choices }: Schemas['GraphInput']) => choices?.[0] ?? samples[type] ?? 'example'
  const curl = ['curl', quoted(url), ...(header ? ['-H', header] : [])].join(' ')
  if (inputs.some(({ type }) => type === 'file')) {
    const fields = inputs.map((input) => {
      const value = valueOf(input)
      return `-F ${quoted(`${input.name}=${input.type === 'file' ? '@path/to/file' : typeof value === 'string' ? value : JSON.stringify(value)}`)}`
    })
    return [curl, ...fields].join(' ')
  }
  const body = JSON.stringify(Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)])))
  return `BODY=${quoted(body)}; ${curl} -H 'Content-Type: application/json' -d "$BODY"`
}

function Instructions({ url, declared, guard }: { url: string; declared?: Schemas['GraphTrigger']; guard?: Guard }) {
  const header = guard && headerFor(guard)
  if (!declared?.guard) {
    return (
      <>
        <Copyable label="the command" text={commandFor(url, declared?.requires ?? [])} />
        <Notice title="It has no guard">Anyone who knows the URL can start a session.</Notice>
      </>
    )
  }
  if (!guard) return <Notice tone="warning">It is guarded by the connection {declared.guard}, which the draft does not have.</Notice>
  return (
    <>
      {header && <Copyable label="the command" text={commandFor(url, declared.requires, header)} />}
      <Notice title={`It is guarded by the connection ${guard.slug}, with the scheme ${guard.scheme ?? ''}`}>
        {!header
          ? 'The sender signs each request, so send a test event from its own settings.'
          : guard.scheme === 'oidc'
            ? `First set TOKEN to a token from ${guard.issuer ?? 'the issuer'}.`
            : `First set SECRET to the value of the credential ${guard.credential ?? ''}.`}
      </Notice>
    </>
  )
}

/** A command that fires a webhook, and what guards it. */
export function HowToCall({ trigger: { workflow, id, url = '' }, onClose }: { trigger: Schemas['Trigger']; onClose: () => void }) {
  const { path, environment } = useEnvironment()
  const detail = useGet(`${envRoute}/workflows/{workflow}`, { path: { ...path, workflow }, query: { commit: environment.commit } })
  const connections = useAll(`${envRoute}/connections`, { path })
  return (
    <Dialog
      title={`Call ${id}`}
      description="This starts a production session, unless someone is listening."
      size="medium"
      onClose={onClose}
    >
      <Loaded query={connections}>
        {(all) => (
          <Loaded query={detail}>
            {({ graph }) => {
              const declared = graph?.triggers.find((each) => each.id === id)
              return <Instructions url={url} declared={declared} guard={all.find(({ slug }) => slug === declared?.guard)} />
            }}
          </Loaded>
        )}
      </Loaded>
    </Dialog>
  )
}
