import type { Schemas } from '../api'
import { Columns, SelectField, TextField } from '../ui'

export type OAuth = Schemas['OAuth']
type Way = 'none' | 'discover' | 'sign-in' | 'company' | 'client'

/** The OAuth settings as they are typed. */
export interface TypedOAuth {
  way: Way
  tokenUrl: string
  authorizeUrl: string
  clientId: string
  scopes: string
  audience: string
  issuer: string
  identityClientId: string
}

function wayOf(oauth: OAuth | undefined): Way {
  if (!oauth) return 'none'
  if (oauth.identityProvider) return 'company'
  if (oauth.authorizeUrl) return 'sign-in'
  return oauth.tokenUrl || oauth.grant === 'client-credentials' ? 'client' : 'discover'
}

export const typedOAuth = (oauth: OAuth | undefined): TypedOAuth => ({
  way: wayOf(oauth),
  tokenUrl: oauth?.tokenUrl ?? '',
  authorizeUrl: oauth?.authorizeUrl ?? '',
  clientId: oauth?.clientId ?? '',
  scopes: oauth?.scopes?.join(' ') ?? '',
  audience: oauth?.audience ?? '',
  issuer: oauth?.identityProvider?.issuer ?? '',
  identityClientId: oauth?.identityProvider?.clientId ?? '',
})

/** Leaves out what was typed for another way. */
export function oauthOf({ way, ...typed }: TypedOAuth): OAuth | undefined {
  if (way === 'none') return undefined
  const given = (text: string) => text.trim() || undefined
  const tokenUrl = way === 'discover' ? undefined : given(typed.tokenUrl)
  return {
    tokenUrl,
    authorizeUrl: way === 'sign-in' ? given(typed.authorizeUrl) : undefined,
    clientId: given(typed.clientId),
    scopes: given(typed.scopes)?.split(/\s+/),
    audience: given(typed.audience),
    grant: way === 'client' && !tokenUrl ? 'client-credentials' : undefined,
    identityProvider: way === 'company' ? { issuer: typed.issuer.trim(), clientId: typed.identityClientId.trim() } : undefined,
  }
}

interface Props {
  value: TypedOAuth
  onChange: (value: TypedOAuth) => void
  /** Only an MCP server can be asked for its provider. */
  isMcp: boolean
}

export function OAuthFields({ value, onChange, isMcp }: Props) {
  const { way } = value
  const field = (key: Exclude<keyof TypedOAuth, 'way'>, label: string, optional: boolean, hint?: string) => (
    <TextField
      label={label}
      hint={hint}
      mono
      optional={optional}
      required={!optional}
      value={value[key]}
      onChange={(text) => onChange({ ...value, [key]: text })}
    />
  )
  const redirect = `${location.origin}/auth/connections/callback`
  const audienceHint = way === 'company' ? 'If you give a token URL, also give that provider’s issuer.' : 'If the provider asks for one.'
  return (
    <>
      <SelectField label="OAuth" value={way} onChange={(chosen) => onChange({ ...value, way: chosen as Way })}>
        <option value="none">None</option>
        {(isMcp || way === 'discover') && <option value="discover">A person signs in, where the server says</option>}
        <option value="sign-in">A person signs in, at a provider that I name</option>
        <option value="company">A person signs in, at our identity provider (cross-app access)</option>
        <option value="client">A client id and its secret, with no person</option>
      </SelectField>
      {way === 'sign-in' && field('authorizeUrl', 'Authorization URL', false, `Give the provider this redirect URL: ${redirect}`)}
      {way === 'company' && field('issuer', 'Identity provider’s issuer', false, `Give it this redirect URL: ${redirect}`)}
      {way === 'company' && field('identityClientId', 'Client id at the identity provider', false)}
      {way !== 'none' && way !== 'discover' && field('tokenUrl', 'Token URL', isMcp && way !== 'sign-in')}
      {way !== 'none' && (
        <Columns>
          {field('clientId', 'Client id', way === 'discover', way === 'discover' ? 'Without one, archmax registers itself.' : undefined)}
          {field('scopes', 'Scopes', true, 'With spaces between them.')}
          {way !== 'discover' && field('audience', 'Audience', true, audienceHint)}
        </Columns>
      )}
    </>
  )
}
