import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'

export interface Server {
  url: string
  /** The link that creates the first organization. */
  setupLink: string
  stop: () => Promise<void>
}

/** Runs the real binary on a fresh data folder and a free port. */
export async function startServer(options: string[] = []): Promise<Server> {
  const data = await mkdtemp(join(tmpdir(), 'archmax-'))
  const child = spawn(
    process.env.ARCHMAX_BINARY ?? 'archmax',
    ['serve', '--data', data, '--addr', '127.0.0.1:0', '--log-level', 'error', ...options],
    {
      env: { PATH: process.env.PATH, HOME: data },
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  )
  const ended = once(child, 'exit')
  const stop = async () => {
    child.kill()
    await ended
    await rm(data, { recursive: true, force: true })
  }
  for await (const line of createInterface(child.stdout)) {
    const link = /http:\S+\/setup\/\S+/.exec(line)?.[0]
    if (link) return { url: new URL(link).origin, setupLink: link, stop }
  }
  await stop()
  throw new Error('The server ended before it printed its link.')
}
