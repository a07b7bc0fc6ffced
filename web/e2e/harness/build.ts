import { execFileSync } from 'node:child_process'
import { resolve } from 'node:path'

/** Builds the binary with the app as it was last built, unless ARCHMAX_BINARY names one. */
export default function build() {
  if (process.env.ARCHMAX_BINARY) return
  const root = resolve(import.meta.dirname, '../../..')
  process.env.ARCHMAX_BINARY = resolve(root, 'web/node_modules/.cache/archmax')
  execFileSync('go', ['build', '-buildvcs=false', '-o', process.env.ARCHMAX_BINARY, './cmd/archmax'], {
    cwd: root,
    env: { ...process.env, CGO_ENABLED: '0', GOFLAGS: '' },
    stdio: 'inherit',
  })
}
