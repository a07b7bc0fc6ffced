import { useState, type ComponentProps } from 'react'
import { api, body, envRoute, unchanged, useAll, useEnvironment, type Schemas } from '../api'
import { Choices, Columns, FormDialog, SelectField, slugify, TextField, toast } from '../ui'
import { kinds, originOf, tokenOriginOf, type Keys } from './connectionKinds'
import { apis, efforts, ModelSettings, settingRowsOf, settingsOf } from './ModelSettings'
import { OAuthFields, oauthOf, typedOAuth } from './OAuthFields'
import { OpenApiDocument, type Choice } from './OpenApiDocument'
import { planSecret } from './planSecret'
import { Rates, ratesOf, rowsOf } from './Rates'
import { listsOf, ToolLists, typedLists } from './ToolLists'

const choices = (['llm', 'mcp', 'openapi', 's3', 'access'] as const).map((value) => ({ value, ...kinds[value] }))
const numbers = ['contextWindow', 'maxOutputTokens', 'maxConcurrentSessions', 'temperature']

type Typed = Partial<
  Record<Exclude<keyof Keys, 'kind' | 'rates' | 'models' | 'readOnly' | 'acts' | 'idempotent' | 'oauth' | 'version'>, string | number>
>

/** The schemes whose header the user may name. A sender's own scheme has its own headers. */
const takesHeader = ({ scheme }: Typed) => scheme === 'bearer' || scheme === 'hmac-sha256'

/** The keys that each kind takes, so that what was typed for another kind is not sent. */
function keysOf(kind: Keys['kind'], typed: Typed) {
  const guard = typed.scheme === 'oidc' ? (['issuer', 'audience', 'subject'] as const) : (['credential'] as const)
  const taken = {
    llm: [
      'baseUrl',
      'credential',
      'api',
      'keyHeader',
      'contextWindow',
      'reasoningEffort',
      'maxOutputTokens',
      'maxConcurrentSessions',
      'temperature',
    ],
    mcp: ['url', 'credential', 'header', 'collection'],
    openapi: ['spec', 'baseUrl', 'credential', 'header', 'collection'],
    s3: ['endpoint', 'bucket', 'region', 'credential'],
    access: ['scheme', ...(takesHeader(typed) ? (['header'] as const) : []), ...guard],
  } as const
  const given = taken[kind].map((key) => [key, String(typed[key] ?? '').trim()] as const).filter(([, text]) => text)
  return { kind, ...Object.fromEntries(given.map(([key, text]) => [key, numbers.includes(key) ? Number(text) : text])) } as Keys
}

export function ConnectionDialog({ edited, onClose }: { edited?: Schemas['Connection']; onClose: () => void }) {
  const { path } = useEnvironment()
  const [name, setName] = useState(edited?.slug ?? '')
  const [kind, setKind] = useState(edited?.kind ?? 'llm')
  const [typed, setTyped] = useState<Typed>({ scheme: 'bearer', ...edited })
  const [rates, setRates] = useState(() => rowsOf(edited?.rates))
  const [models, setModels] = useState(() => settingRowsOf(edited?.models))
  const [lists, setLists] = useState(() => typedLists(edited))
  const [oauth, setOAuth] = useState(() => typedOAuth(edited?.oauth))
  const [choice, setChoice] = useState<Choice>()
  // The document that an import may replace: the connection's own, or the one that this dialog has saved.
  const [ownSpec, setOwnSpec] = useState(edited?.spec)
  const [secret, setSecret] = useState('')
  const [identitySecret, setIdentitySecret] = useState('')
  const [hash, setHash] = useState(edited?.inheritedFrom ? undefined : edited?.hash)
  const slug = edited?.slug ?? slugify(name)
  const hasSecret = kind !== 'access' || typed.scheme !== 'oidc'
  const hasTools = kind === 'mcp' || kind === 'openapi'
  const held = useAll(`${envRoute}/credentials`, { path }).data
  const keys = { ...keysOf(kind, typed), oauth: hasTools ? oauthOf(oauth) : undefined }
  const plan = planSecret(held ?? [], keys.credential, `${slug || 'provider'}-key`, originOf(keys), tokenOriginOf(keys))
  const issuer = keys.oauth?.identityProvider?.issuer
  const identityOrigin = URL.parse(issuer ?? '')?.origin
  const namedIdentity = String(typed.identityCredential ?? '').trim() || undefined
  const identityPlan = planSecret(held ?? [], namedIdentity, `${slug || 'provider'}-identity`, originOf(keys), identityOrigin)
  const identityCredential = issuer === undefined ? undefined : identitySecret ? identityPlan.name : namedIdentity
  const spec = keys.spec ?? `apis/${slug || 'name'}.yaml`

  const choose = (chosen: Choice) => {
    setChoice(chosen)
    if (!typed.baseUrl) setTyped({ ...typed, baseUrl: chosen.listing.baseUrl })
  }
  const saveDocument = async () => {
    if (!choice && !keys.spec) throw new Error('Import an OpenAPI document, or name one that the draft has.')
    if (!choice) return
    if (choice.operations.length === 0) throw new Error('Choose at least one operation.')
    const chosen = { ...choice.source, operations: choice.operations, file: spec, replace: spec === ownSpec }
    await api.POST(`${envRoute}/openapi/import`, { params: { path }, body: chosen })
    setOwnSpec(spec)
  }
  const tablesOf = () => (kind === 'llm' ? { rates: ratesOf(rates), models: settingsOf(models) } : {})
  const saveConnection = async (credential: string | undefined) => {
    const params = { path: { ...path, connection: slug }, header: unchanged(hash) }
    const file = {
      ...keys,
      credential,
      ...tablesOf(),
      spec: kind === 'openapi' ? spec : undefined,
      ...(hasTools && listsOf(lists)),
      identityCredential,
    }
    const saved = await body(api.PUT(`${envRoute}/connections/{connection}`, { params, body: file }))
    setHash(saved.hash) // so that it can be saved again if its credential is refused
  }
  const saveCredential = (planned: typeof plan, value: string, tokenOrigin: string | undefined) =>
    api.PUT(`${envRoute}/credentials/{credential}`, {
      params: { path: { ...path, credential: planned.name } },
      body: { value, origin: originOf(keys), tokenOrigin, onlyNew: !planned.replaces },
    })
  const saveSecret = () => saveCredential(plan, secret, tokenOriginOf(keys))
  const save = async () => {
    if (!slug) throw new Error('The name needs a letter from a to z, or a digit.')
    tablesOf() // so that a repeated model is refused before a secret is replaced
    if (kind === 'openapi') await saveDocument()
    if (identityCredential && identitySecret) {
      await saveCredential(identityPlan, identitySecret, identityOrigin)
      // The form then names the saved credential, in case a later step is refused.
      setTyped({ ...typed, identityCredential })
      setIdentitySecret('')
    }
    if (!secret || !hasSecret) {
      await saveConnection(keys.credential)
      toast('Saved to the draft')
    } else if (plan.replaces) {
      await saveSecret() // first, since the user may decline to change production
      await saveConnection(plan.name)
      toast(`Replaced the secret of ${plan.name}, and saved the connection to the draft`)
    } else {
      await saveConnection(plan.name)
      await saveSecret()
      toast(`Saved to the draft, with the new credential ${plan.name}`)
    }
  }
  const field = (key: keyof Typed, label: string, more: Partial<ComponentProps<typeof TextField>> = {}) => (
    <TextField
      label={label}
      mono
      required={!more.optional}
      value={typed[key] ?? ''}
      onChange={(text) => setTyped({ ...typed, [key]: text })}
      {...more}
    />
  )
  return (
    <FormDialog
      title={edited ? `${edited.inheritedFrom ? 'Override' : 'Edit'} ${slug}` : 'New connection'}
      description={edited?.inheritedFrom && `This environment gets its own copy, in place of the one from ${edited.inheritedFrom}.`}
      size="medium"
      submit="Save connection"
      disabled={!held}
      onSubmit={save}
      onClose={onClose}
    >
      {!edited && (
        <>
          <TextField
            label="Name"
            hint={slug !== name && slug && `It is saved as ${slug}.`}
            required
            maxLength={60}
            value={name}
            onChange={setName}
          />
          <Choices label="Kind" options={choices} value={kind} onChange={setKind} />
        </>
      )}
      {kind === 'llm' && field('baseUrl', 'Base URL', { placeholder: 'https://api.openai.com/v1' })}
      {kind === 'mcp' && field('url', 'URL', { placeholder: 'https://tools.example.com/mcp' })}
      {kind === 'openapi' && (
        <>
          <OpenApiDocument choice={choice} onChange={choose} />
          {field('baseUrl', 'Base URL', { placeholder: 'https://shop.example.com/v2' })}
          {field('spec', 'Document', {
            optional: true,
            placeholder: spec,
            hint: choice ? 'The chosen operations become this file of the draft.' : 'An OpenAPI document among the files of the draft.',
          })}
        </>
      )}
      {kind === 's3' && field('endpoint', 'Endpoint', { placeholder: 'https://s3.eu-central-1.amazonaws.com' })}
      {kind === 'access' && (
        <SelectField label="Scheme" value={typed.scheme} onChange={(scheme) => setTyped({ ...typed, scheme })}>
          <option value="bearer">A bearer token</option>
          <option value="github">GitHub’s signature</option>
          <option value="stripe">Stripe’s signature</option>
          <option value="slack">Slack’s signature</option>
          <option value="standard-webhooks">A Standard Webhooks or Svix signature</option>
          <option value="hmac-sha256">An HMAC-SHA256 signature</option>
          <option value="oidc">An OpenID Connect token</option>
        </SelectField>
      )}
      {hasTools && <OAuthFields value={oauth} onChange={setOAuth} isMcp={kind === 'mcp'} />}
      {hasSecret ? (
        <Columns>
          <TextField
            label={kind === 's3' ? 'Access key id:secret key' : keys.oauth ? 'Client secret' : 'Secret'}
            hint={secret ? plan.explanation : 'It is never shown again.'}
            optional
            type="password"
            autoComplete="new-password"
            value={secret}
            onChange={setSecret}
          />
          {field('credential', 'Credential name', {
            optional: true,
            placeholder: plan.name,
            hint: 'Name a saved one to use it instead.',
          })}
        </Columns>
      ) : (
        <Columns>
          {field('issuer', 'Issuer')}
          {field('audience', 'Audience')}
          {field('subject', 'Subject', { hint: 'If this is empty, any token for the audience is accepted.' })}
        </Columns>
      )}
      {kind === 'llm' && (
        <Columns>
          <SelectField label="API" value={typed.api ?? ''} onChange={(chosen) => setTyped({ ...typed, api: chosen })}>
            <option value="">Chosen by the base URL</option>
            {Object.entries(apis).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </SelectField>
          {field('keyHeader', 'Key header', { optional: true, hint: 'If it is not the API’s usual one.' })}
        </Columns>
      )}
      {issuer !== undefined && (
        <Columns>
          <TextField
            label="Secret at the identity provider"
            hint={identitySecret ? identityPlan.explanation : 'It is never shown again.'}
            optional
            type="password"
            autoComplete="new-password"
            value={identitySecret}
            onChange={setIdentitySecret}
          />
          {field('identityCredential', 'Its credential', { optional: true, placeholder: identityPlan.name })}
        </Columns>
      )}
      {kind === 'llm' && <Rates rows={rates} onChange={setRates} />}
      {hasTools && <ToolLists value={lists} onChange={setLists} />}
      <Columns key={kind}>
        {kind === 'llm' && field('maxOutputTokens', 'Most output tokens', { optional: true, type: 'number', min: 1 })}
        {kind === 'llm' && field('maxConcurrentSessions', 'Most sessions at once', { optional: true, type: 'number', min: 1 })}
        {kind === 'llm' && field('temperature', 'Temperature', { optional: true, type: 'number', min: 0, step: 'any' })}
        {hasTools &&
          field('collection', 'Collection', { optional: true, placeholder: slug, hint: 'Its tools are named collection__tool.' })}
        {(hasTools || (kind === 'access' && takesHeader(typed))) &&
          field('header', 'Header', { optional: true, hint: 'The one that carries the secret.' })}
        {kind === 's3' && field('bucket', 'Bucket')}
        {kind === 's3' && field('region', 'Region', { optional: true })}
      </Columns>
      {kind === 'llm' && (
        <>
          <Columns>
            {field('contextWindow', 'Context window', { optional: true, type: 'number', min: 1000, hint: 'In tokens, such as 128000.' })}
            <SelectField
              label="Reasoning effort"
              value={typed.reasoningEffort ?? ''}
              onChange={(reasoningEffort) => setTyped({ ...typed, reasoningEffort })}
            >
              <option value="">The model’s default</option>
              {efforts.map((effort) => (
                <option key={effort}>{effort}</option>
              ))}
            </SelectField>
          </Columns>
          <ModelSettings rows={models} onChange={setModels} />
        </>
      )}
    </FormDialog>
  )
}
