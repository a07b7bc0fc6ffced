import { generateKeyPairSync, sign } from 'node:crypto'
import { test as base, expect, inspect, link, listen } from './harness'

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url')

/** An identity provider that signs in whoever has its `email`. */
async function startProvider() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  let nonce: string | null
  const person = { email: '' }
  const provider = await listen((request, response) => {
    const [issuer, { pathname, searchParams }] = [provider.url, new URL(request.url ?? '', provider.url)]
    if (pathname === '/auth') {
      nonce = searchParams.get('nonce')
      response
        .writeHead(302, { Location: `${searchParams.get('redirect_uri') ?? ''}?code=c&state=${searchParams.get('state') ?? ''}` })
        .end()
      return
    }
    const claims = {
      iss: issuer,
      aud: 'archmax',
      sub: person.email,
      email: person.email,
      email_verified: true,
      nonce,
      exp: Math.round(Date.now() / 1000) + 600,
    }
    const token = `${encode({ alg: 'RS256' })}.${encode(claims)}`
    const answers: Record<string, object> = {
      '/.well-known/openid-configuration': {
        issuer,
        authorization_endpoint: `${issuer}/auth`,
        token_endpoint: `${issuer}/token`,
        jwks_uri: `${issuer}/keys`,
      },
      '/keys': { keys: [publicKey.export({ format: 'jwk' })] },
      '/token': {
        access_token: 'a',
        token_type: 'Bearer',
        id_token: `${token}.${sign('sha256', Buffer.from(token), privateKey).toString('base64url')}`,
      },
    }
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(answers[pathname]))
  })
  return Object.assign(person, provider)
}

const test = base.extend<{ provider: Awaited<ReturnType<typeof startProvider>> }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern
  provider: async ({}, use) => {
    const provider = await startProvider()
    await use(provider)
    provider.stop()
  },
  serveOptions: ({ provider }, use) => use(['--oidc-issuer', provider.url, '--oidc-client-id', 'archmax']),
})

test('single sign-on tells a stranger why not, and lets an invited person in', async ({ page, owner, provider, faults }) => {
  await owner.call('POST /invitations', { email: 'new@example.com', groups: ['viewer'] })
  await owner.call('POST /auth/logout')
  faults.allow(/status of 403.*\/auth\/oidc\/callback/)
  provider.email = 'stranger@example.com'
  await page.goto('/')
  await inspect(page, 'sign-in-single')
  await link(page, 'Continue with single sign-on').click()
  await expect(page.getByRole('main')).toContainText('invitation')
  await link(page, 'Back to sign-in').click()
  provider.email = 'new@example.com'
  await link(page, 'Continue with single sign-on').click()
  await expect(page.getByRole('button', { name: 'Organization: Example Co' })).toBeVisible()
})
